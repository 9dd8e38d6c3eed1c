#include "paddle_lite/api/request.h"

#include "base/suggestion.h"
#include "paddle_lite/requests/schema_help.h"
#include "paddle_lite/tasks/command.h"

namespace paddle_lite {
namespace {

const google::protobuf::Message& PrototypeOf(const std::string& command) {
  const CommandEntry* entry = CommandRegistry::Get().FindOrNull(command);
  if (entry == nullptr)
    Fail("unknown command \"{:.100}\"{}", command, Suggest(command, Commands()));
  return entry->prototype();
}

RequestOption OptionOf(const Request& request, std::string_view name) {
  const auto& message = *request.message().GetDescriptor();
  if (auto option = RequestOption::Find(message, name)) return *std::move(option);
  const std::string shown(name.substr(0, 100));
  std::vector<std::string> names;
  for (const RequestOption& option : RequestOption::AllOf(message)) names.push_back(option.name());
  throw RequestError(
      RequestError::Kind::kUnknown, shown,
      fmt::format("{} has no option \"{}\"{}", request.command(), shown, Suggest(shown, names)));
}

}  // namespace

std::vector<std::string> Commands() { return CommandRegistry::Get().Types(); }

CommandInfo DescribeCommand(const std::string& command, bool with_help) {
  return DescribeRequest(command, *PrototypeOf(command).GetDescriptor(),
                         with_help ? Comments::kRead : Comments::kLeaveOut);
}

Request::Request(std::string command)
    : command_(std::move(command)),
      message_("Request", std::unique_ptr<google::protobuf::Message>(PrototypeOf(command_).New())) {
}

Request Request::Parse(std::string_view json) {
  const nlohmann::json object = ParseJson(json);
  const auto command = object.find("command");
  Require(command != object.end() && command->is_string(),
          R"(expected a JSON object with a "command", such as {{"command": "predict", ...}})");
  Request request(command->get<std::string>());
  for (const auto& [name, value] : object.get_ref<const nlohmann::json::object_t&>()) {
    if (name != "command") OptionOf(request, name).Set(value, *request.message_);
  }
  return request;
}

Request::Request(const Request& other) : Request(other.command_) {
  message_->CopyFrom(other.message());
}

Request::Request(Request&&) noexcept = default;
Request::~Request() = default;

Request& Request::operator=(Request other) noexcept {
  command_ = std::move(other.command_);
  message_ = std::move(other.message_);
  return *this;
}

Request& Request::Set(std::string_view option, std::string_view json) {
  OptionOf(*this, option).Set(ParseJson(json), *message_);
  return *this;
}

Request& Request::SetRows(std::string_view option, std::vector<std::string> rows) {
  const RequestOption data = OptionOf(*this, option);
  Require(data.is_data() && !rows.empty(),
          "{}: expected an option that gives data, and at least one row", option);
  google::protobuf::Message& holder = data.HolderIn(*message_);
  auto& value =
      static_cast<schema::Data&>(*holder.GetReflection()->MutableMessage(&holder, &data.field()));
  value.Clear();
  for (std::string& row : rows) value.add_rows(std::move(row));
  return *this;
}

Request& Request::SetFromFlag(std::string_view option, const std::string& text) {
  OptionOf(*this, option).SetFromFlag(text, *message_);
  return *this;
}

}  // namespace paddle_lite
