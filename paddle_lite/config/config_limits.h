#pragma once

#include <string>

namespace paddle_lite {

// A parsed block takes a hundred times the bytes of its text, so this looks at the text first.
// `origin` is for the error.
void CheckConfigLimits(const std::string& text, const std::string& origin);

}  // namespace paddle_lite
