#pragma once

#include <cstdint>
#include <string_view>

#include "paddle_lite/text/grammar/budget.h"
#include "paddle_lite/text/grammar/char_dfa.h"

namespace paddle_lite::grammar {

// The strings of a JSON Schema `format`. Rare spellings that common parsers reject, such as leap
// seconds and quoted email addresses, are left out.
struct StringFormat {
  SharedDfa texts;  // Null if the format is unknown.
  uint32_t max_length = kUnbounded;
};

StringFormat FindFormat(std::string_view name);

}  // namespace paddle_lite::grammar
