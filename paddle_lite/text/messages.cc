#include "paddle_lite/text/messages.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/check.h"
#include "base/json.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/text/json_options.h"
#include "paddle_lite/text/tools.h"

namespace paddle_lite {
namespace {

constexpr std::array<std::string_view, 4> kRoleNames = {"system", "user", "assistant", "tool"};

std::string ContentOfMessage(const subwords::JsonOptions& message) {
  const Json& content = message.Get("content");
  if (!content.is_array()) return message.Text("content");
  std::string text;
  for (const Json& each : content) {
    const subwords::JsonOptions part(each, message.place() + ": content");
    Require(part.type() == "text", "{}: expected parts of the type \"text\", got {:.60}",
            part.place(), JsonString(part.type()));
    text += part.Text("text");
  }
  return text;
}

// Whether a tool's content is its result as data. A part such as {"type": "text", "text": "a"} has
// a member that its type names.
bool IsDataOfTool(const Json& content) {
  const auto is_part = [](const Json& item) {
    return item.contains("type") && item["type"].is_string() &&
           item.contains(item["type"].get<std::string>());
  };
  if (!content.is_array()) return !content.is_string() && !content.is_null();
  return content.empty() || !std::all_of(content.begin(), content.end(), is_part);
}

// Arguments that are an object are taken from `written`, which has the order of their keys.
ToolCall ReadToolCall(const subwords::JsonOptions& outer, std::string_view written) {
  if (outer.Text("type", "function") != "function") outer.FailOnType("function");
  const bool is_flat = !outer.Has("function");
  const subwords::JsonOptions function = is_flat ? outer : outer.Object("function");
  ToolCall call{outer.Text("id", ""), function.Text("name"), ""};
  if (function.Get("arguments").is_object()) {
    if (!is_flat) written = subwords::SplitJsonObject(written, outer.place()).at("function");
    call.arguments = subwords::SplitJsonObject(written, outer.place()).at("arguments");
  } else {
    call.arguments = function.Text("arguments", "");
  }
  AtPlace(outer.place(), [&] {
    CheckToolName(call.name);
    call.arguments = std::string(ArgumentsOf(call));
  });
  return call;
}

std::vector<ToolCall> ReadToolCalls(const subwords::JsonOptions& message,
                                    std::string_view written) {
  if (!message.Has("tool_calls")) return {};
  const Json& list = message.List("tool_calls");
  std::vector<ToolCall> calls;
  for (const std::string_view item :
       ItemsAsWritten(subwords::SplitJsonObject(written, message.place()).at("tool_calls"))) {
    const std::string place = fmt::format("{}: tool call {}", message.place(), calls.size() + 1);
    calls.push_back(ReadToolCall({list.at(calls.size()), place}, item));
  }
  return calls;
}

Message ReadChatMessage(const subwords::JsonOptions& message, std::string_view written) {
  const std::string role_name = message.Text("role");
  Role role = Role::kUser;
  AtPlace(message.place(), [&] { role = ParseRole(role_name); });
  Message parsed{.role = std::string(ToString(role)),
                 .content = "",
                 .reasoning = message.Text("reasoning_content", ""),
                 .tool_calls = ReadToolCalls(message, written),
                 .tool_call_id = message.Text("tool_call_id", ""),
                 .name = message.Text("name", ""),
                 .weight = message.Get("weight") == 0 ? 0 : 1};
  if (message.Has("weight") && message.Get("weight") != parsed.weight)
    message.FailOn("weight", "0 or 1");
  Require(parsed.tool_calls.empty() || role == Role::kAssistant,
          "{}: only the assistant's messages may have \"tool_calls\"", message.place());
  if (role == Role::kTool && IsDataOfTool(message.Get("content"))) {
    parsed.content = RespaceJson(subwords::SplitJsonObject(written, message.place()).at("content"),
                                 /*is_spaced=*/true);
  } else if (message.Has("content") || (parsed.tool_calls.empty() && parsed.reasoning.empty())) {
    parsed.content = ContentOfMessage(message);
  }
  return parsed;
}

}  // namespace

Role ParseRole(std::string_view name) {
  const std::string loose = LooseForm(name);
  if (loose == "developer") return Role::kSystem;
  if (loose == "function") return Role::kTool;
  const auto* found = std::ranges::find(kRoleNames, loose);
  Require(found != kRoleNames.end(),
          "expected the role system, user, assistant or tool, got {:.60}", JsonString(name));
  return static_cast<Role>(found - kRoleNames.begin());
}

std::string_view ToString(Role role) { return kRoleNames.at(static_cast<size_t>(role)); }

std::string_view ArgumentsOf(const ToolCall& call) {
  if (Trim(call.arguments).empty()) return "{}";
  // The parser would stop at a NUL, and leave the rest unchecked.
  Require(call.arguments.find('\0') == std::string::npos,
          "arguments: expected JSON, got a NUL character");
  const Json arguments = ParseJson(call.arguments, "arguments");
  Require(arguments.is_object(), "arguments: expected a JSON object, got {}",
          arguments.type_name());
  return call.arguments;
}

std::string MessagesToJson(std::span<const Message> messages) {
  Json list = Json::array();
  for (const Message& message : messages) {
    Require(IsValidUtf8(message.content), "messages: expected UTF-8 text");
    Json object = {{"role", message.role}, {"content", message.content}};
    if (!message.reasoning.empty()) object["reasoning_content"] = message.reasoning;
    if (!message.tool_call_id.empty()) object["tool_call_id"] = message.tool_call_id;
    if (!message.name.empty()) object["name"] = message.name;
    if (message.weight != 1) object["weight"] = message.weight;
    for (const ToolCall& call : message.tool_calls) {
      object["tool_calls"].push_back(
          {{"id", call.id},
           {"type", "function"},
           {"function", {{"name", call.name}, {"arguments", call.arguments}}}});
    }
    list.push_back(std::move(object));
  }
  return DumpJson(list);
}

std::vector<Message> ParseMessages(std::string_view json) {
  const Json list = ParseJson(json, "messages");
  Require(list.is_array() && !list.empty(),
          R"(messages: expected a list such as [{{"role": "user", "content": "Hello"}}], got {})",
          list.is_array() ? "an empty one" : list.type_name());
  std::vector<Message> messages;
  for (const std::string_view written : ItemsAsWritten(json)) {
    const std::string place = fmt::format("message {}", messages.size() + 1);
    messages.push_back(ReadChatMessage({list.at(messages.size()), place}, written));
  }
  return messages;
}

}  // namespace paddle_lite
