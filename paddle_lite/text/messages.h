#pragma once

#include <cstdint>
#include <string_view>

#include "paddle_lite/types/message.h"

namespace paddle_lite {

enum class Role : uint8_t { kSystem, kUser, kAssistant };

// Accepts any letter case, and "developer" for the system. Throws for any other role.
Role ParseRole(std::string_view name);

}  // namespace paddle_lite
