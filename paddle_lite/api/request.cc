#include "paddle_lite/api/request.h"

#include <algorithm>
#include <sstream>

#include "base/suggestion.h"
#include "paddle_lite/api/answer_notices.h"
#include "paddle_lite/api/process.h"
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

// The rows are JSON already, and parsing them again would take many times their memory.
std::string WithOutputs(const OrderedJson& members, std::string lines) {
  if (lines.empty()) return DumpJson(members);
  lines.pop_back();
  std::ranges::replace(lines, '\n', ',');
  return fmt::format(R"({{"outputs":[{}]{}{})", lines, members.empty() ? "" : ",",
                     DumpJson(members).substr(1));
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
  for (const auto& [name, value] : MembersAsWritten(json)) {
    if (name != "command") request.Set(name, value);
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
  const RequestOption found = OptionOf(*this, option);
  if (found.is_data() && ParseJson(json, option).is_array()) {
    // The order of a row's members is that of a table's columns, so the rows stay as they are
    // written.
    const std::vector<std::string_view> rows = ItemsAsWritten(json);
    if (!rows.empty()) return SetRows(option, {rows.begin(), rows.end()});
  }
  found.SetFromJson(json, *message_);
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
  for (std::string& row : rows) {
    std::ranges::replace_if(
        row, [](char c) { return c == '\n' || c == '\r'; }, ' ');  // It is read as a line.
    value.add_rows(std::move(row));
  }
  return *this;
}

Request& Request::SetFromFlag(std::string_view option, const std::string& text) {
  const RequestOption found = OptionOf(*this, option);
  if (found.is_data() && text.starts_with('[') && IsJson(text)) return Set(option, text);
  found.SetFromFlag(text, *message_);
  return *this;
}

struct Session::State {
  Host host;
  SharedModel model = {};
  KeptObjects kept = {};
};

Session::Session(Host host) : state_("Session", std::make_unique<State>(State{std::move(host)})) {
  if (!state_->host.on_notice) state_->host.on_notice = AnswerNotices::Add;
}

Session::Session(const Model& model, Host host) : Session(std::move(host)) {
  state_->model = model.shared_state();
}

Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

Answer Session::Run(const Request& request) {
  AnswerNotices notices;
  std::ostringstream rows;
  Host host = state_->host;
  if (host.rows == nullptr) host.rows = &rows;
  RequestContext context(request.message(), host, state_->model, state_->kept);
  context.CheckRequest(request.command());
  for (const std::string& plugin : GroupOf<schema::Compute>(request.message()).plugin())
    LoadPlugin(plugin);

  CommandResult result = CommandRegistry::Get().Find(request.command()).run(context);
  if (result.model != nullptr) {
    state_->model = result.model;
    state_->kept = {};
  }
  if (!notices.list().empty()) result.json["notices"] = notices.list();
  return {WithOutputs(result.json, std::move(rows).str()), std::move(result.text)};
}

std::optional<RowJob> Session::Start(const Request& request) {
  RequestContext context(request.message(), state_->host, state_->model, state_->kept);
  context.CheckRequest(request.command());
  return CommandRegistry::Get().Find(request.command()).start(context);
}

std::optional<Model> Session::model() const {
  return state_->model == nullptr ? std::nullopt : std::optional(Model(state_->model));
}

}  // namespace paddle_lite
