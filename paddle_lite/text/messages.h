#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "paddle_lite/types/message.h"

namespace paddle_lite {

enum class Role : uint8_t { kSystem, kUser, kAssistant };

// Accepts any letter case, and "developer" for the system. Throws for any other role.
Role ParseRole(std::string_view name);

// The JSON that ParseMessages reads. Throws if a text is not UTF-8.
std::string MessagesToJson(std::span<const Message> messages);

}  // namespace paddle_lite
