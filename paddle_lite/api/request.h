// Requests: every command of paddle_trainer, for a program to run. docs/requests.md is the manual.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/api/model.h"
#include "paddle_lite/api/pimpl_pointer.h"
#include "paddle_lite/types/request.h"
#include "paddle_lite/types/row_job.h"

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

namespace paddle_lite {

// The names of the commands, in alphabetical order.
std::vector<std::string> Commands();
// Leaving out the help texts and the answer's members saves a few milliseconds.
CommandInfo DescribeCommand(const std::string& command, bool with_help = true);

// A command with its options. Each setter checks the value, and throws a RequestError if the
// command has no such option or the value does not fit it.
class Request {
 public:
  explicit Request(std::string command);
  // From an object such as {"command": "predict", "input": ["my card is lost"], "k": 1}.
  static Request Parse(std::string_view json);

  Request(const Request& other);
  Request(Request&&) noexcept;
  Request& operator=(Request other) noexcept;
  ~Request();

  // The value is JSON. Null clears the option.
  Request& Set(std::string_view option, std::string_view json);
  // The value is written as it is after a flag's `=`.
  Request& SetFromFlag(std::string_view option, const std::string& text);

  // For an option that gives data. Each row is JSON, and only a row is held to the limits on JSON.
  Request& SetRows(std::string_view option, std::vector<std::string> rows);

  const std::string& command() const { return command_; }
  const google::protobuf::Message& message() const { return *message_; }

 private:
  std::string command_;
  PimplPointer<std::unique_ptr<google::protobuf::Message>> message_;
};

struct Answer {
  std::string json;  // One object, as `paddle_trainer --json` prints it.
  std::string text;  // The same for people to read. It is empty if all was streamed to the host.
};

// Runs requests. One that names no model uses the session's: the one that it was made with, or else
// that of its latest `load` or `train`. Only one thread may use it at a time.
class Session {
 public:
  explicit Session(Host host = {});
  explicit Session(const Model& model, Host host = {});
  Session(Session&&) noexcept;
  Session& operator=(Session&&) noexcept;
  ~Session();

  Answer Run(const Request& request);
  // In place of Run, for a server. It gives nothing if the request cannot be answered row by row.
  std::optional<RowJob> Start(const Request& request);
  std::optional<Model> model() const;

 private:
  struct State;
  PimplPointer<std::unique_ptr<State>> state_;
};

}  // namespace paddle_lite
