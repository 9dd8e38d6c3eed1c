#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "tools/server/http.h"

namespace paddle_lite::server {

// Parses one HTTP/1 request, from bytes that come piece by piece. Its faults are HttpErrors.
class RequestParser {
 public:
  explicit RequestParser(int64_t max_body_bytes);
  ~RequestParser();

  // Each removes what it has parsed from the front of `bytes`, and returns whether its part of the
  // request is complete.
  bool ParseHead(std::string& bytes);
  bool ParseBody(std::string& bytes);

  // These are known once the head is complete.
  RequestHead head() const;
  bool is_http_1_0() const;
  bool keeps_alive() const;
  bool expects_continue() const;
  std::optional<int64_t> body_bytes() const;  // It is not known of a body that comes in chunks.

  std::string TakeBody();

 private:
  struct State;

  bool ParseMore(std::string& bytes);

  int64_t max_body_bytes_;
  std::unique_ptr<State> state_;
};

// "Not Found" for 404.
std::string ReasonPhrase(Status status);

}  // namespace paddle_lite::server
