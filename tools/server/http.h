// What the connections and the routes know of each other.
#pragma once

#include <fmt/format.h>

#include <atomic>
#include <exception>
#include <memory>
#include <new>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "paddle_lite/paddle_lite.h"
#include "tools/server/memory_budget.h"

namespace paddle_lite::server {

// The HTTP status codes that the server uses.
enum Status : int16_t {
  kOk = 200,
  kBadRequest = 400,
  kUnauthorized = 401,
  kForbidden = 403,
  kNotFound = 404,
  kMethodNotAllowed = 405,
  kRequestTimeout = 408,
  kContentTooLarge = 413,
  kUnsupportedMediaType = 415,
  kTooManyRequests = 429,
  kHeadersTooLarge = 431,
  kClientLeft = 499,  // It is never sent. The metrics count it, under nginx's number for it.
  kInternalError = 500,
  kOutOfMemory = 503,
};

// A request that is refused. Any other Error is a kBadRequest.
class HttpError : public Error {
 public:
  // `parameter` and `code` are the fields `param` and `code` of OpenAI's errors.
  HttpError(Status status, std::string_view message, std::string parameter = {},
            std::string code = {})
      : Error(message), status_(status), parameter_(std::move(parameter)), code_(std::move(code)) {}

  Status status() const { return status_; }
  const std::string& parameter() const { return parameter_; }
  const std::string& code() const { return code_; }

 private:
  Status status_;
  std::string parameter_;
  std::string code_;
};

// Like Require, for a refusal with another status than kBadRequest.
template <typename... Arguments>
void RequireOrRefuse(bool holds, Status otherwise, fmt::format_string<Arguments...> format,
                     Arguments&&... arguments) {
  if (!holds)
    throw HttpError(otherwise, fmt::format(format, std::forward<Arguments>(arguments)...));
}

// Call it inside a catch block. `status` is that of a plain Error.
inline HttpError CaughtError(Status status = kBadRequest) {
  try {
    throw;
  } catch (const HttpError& error) {
    return error;
  } catch (const RequestError& error) {
    using Kind = RequestError::Kind;
    if (error.kind() == Kind::kTooManyItems)
      return {kContentTooLarge, error.what(), error.option()};
    const bool is_missing = error.kind() == Kind::kMissing;
    return {kBadRequest, error.what(), error.option(),
            is_missing ? "missing_required_parameter" : "invalid_value"};
  } catch (const Error& error) {
    return {status, error.what()};
  } catch (const std::bad_alloc&) {
    return {kOutOfMemory, "the server ran out of memory for this request; see --memory_mb"};
  } catch (const std::exception& error) {
    return {kInternalError, error.what()};
  }
}

// A request without its body.
struct RequestHead {
  std::string method;
  std::string path;  // Without the query string.
  std::string host;
  std::string origin;
  std::string authorization;
};

struct Response {
  std::string body;
  std::string content_type = "application/json";
  Status status = kOk;
  std::vector<std::pair<std::string, std::string>> headers = {};
};

// A server-sent event.
struct Event {
  std::string data;  // One line.
  bool is_last = false;
  std::string name = {};  // May be empty.
};

// Where one request's answer goes. Any thread may use it, and no call waits for the client. Once
// the answer has ended, further calls do nothing.
class Reply {
 public:
  virtual ~Reply() = default;

  virtual void Send(Response response) = 0;
  // In place of Send: a stream of events.
  virtual void SendEvent(Event event) = 0;
  // Sends an error response or, if events have been sent, a last event with the error.
  virtual void Refuse(const HttpError& error) = 0;
  // Call it inside a catch block; see CaughtError. If there is no memory even for the error, the
  // request is abandoned.
  void RefuseCaught(Status status = kBadRequest) {
    try {
      Refuse(CaughtError(status));
    } catch (const std::bad_alloc&) {
      Abandon();
    }
  }

  // Whether the client has left or the request has ended, so that there is no use in more work.
  bool is_abandoned() const { return is_abandoned_; }
  void Abandon() { is_abandoned_ = true; }

  RequestMemory memory;  // A reply lives until its client has read all of the answer.

 private:
  std::atomic<bool> is_abandoned_ = false;
};

}  // namespace paddle_lite::server
