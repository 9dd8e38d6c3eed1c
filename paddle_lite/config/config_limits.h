#pragma once

#include <string>

namespace paddle_lite {

// Throws if the text is past a limit. It runs before parsing, because a parsed message can take a
// hundred times the memory of its text. `origin` names the file in the error.
void CheckConfigLimits(const std::string& text, const std::string& origin);

}  // namespace paddle_lite
