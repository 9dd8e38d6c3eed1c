#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/types/message.h"

namespace paddle_lite {

// All that a chat template is given.
struct Conversation {
  std::vector<Message> messages;
  std::string tools = {};          // The JSON that ParseTools reads, or empty.
  std::string template_args = {};  // A JSON object with further variables, or empty.
};

enum class Role : uint8_t { kSystem, kUser, kAssistant, kTool };

// Accepts any letter case, "developer" for the system and "function" for a tool. Throws for any
// other role.
Role ParseRole(std::string_view name);
std::string_view ToString(Role role);

// The call's arguments, or {} if they are blank. Throws unless they are a JSON object.
std::string_view ArgumentsOf(const ToolCall& call);

// The JSON that ParseMessages reads. Throws if a text is not UTF-8.
std::string MessagesToJson(std::span<const Message> messages);

}  // namespace paddle_lite
