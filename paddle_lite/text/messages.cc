#include "paddle_lite/text/messages.h"

#include <algorithm>
#include <array>

#include "base/check.h"
#include "base/json.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/text/json_options.h"

namespace paddle_lite {
namespace {

constexpr std::array<std::string_view, 3> kRoleNames = {"system", "user", "assistant"};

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

}  // namespace

Role ParseRole(std::string_view name) {
  const std::string loose = LooseForm(name);
  if (loose == "developer") return Role::kSystem;
  const auto* found = std::ranges::find(kRoleNames, loose);
  Require(found != kRoleNames.end(), "expected the role system, user or assistant, got {:.60}",
          JsonString(name));
  return static_cast<Role>(found - kRoleNames.begin());
}

std::string MessagesToJson(std::span<const Message> messages) {
  nlohmann::json list = nlohmann::json::array();
  for (const auto& [role, content, reasoning] : messages) {
    Require(IsValidUtf8(content), "messages: expected UTF-8 text");
    list.push_back({{"role", role}, {"content", content}, {"reasoning_content", reasoning}});
  }
  return DumpJson(list);
}

std::vector<Message> ParseMessages(std::string_view json) {
  const Json list = ParseJson(json, "messages");
  Require(list.is_array() && !list.empty(),
          R"(messages: expected a list such as [{{"role": "user", "content": "Hello"}}], got {})",
          list.is_array() ? "an empty one" : list.type_name());
  std::vector<Message> messages;
  for (const Json& each : list) {
    const subwords::JsonOptions message(each, fmt::format("message {}", messages.size() + 1));
    Require(message.Get("tool_calls").empty(), "{}: \"tool_calls\" is not supported",
            message.place());
    Require(message.Get("weight").is_null() || message.Get("weight") == 1,
            "{}: a \"weight\" other than 1 is not supported", message.place());
    Message& parsed = messages.emplace_back(Message{message.Text("role"), ContentOfMessage(message),
                                                    message.Text("reasoning_content", "")});
    AtPlace(message.place(),
            [&] { parsed.role = kRoleNames.at(static_cast<size_t>(ParseRole(parsed.role))); });
  }
  return messages;
}

}  // namespace paddle_lite
