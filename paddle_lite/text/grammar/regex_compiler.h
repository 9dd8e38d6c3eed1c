#pragma once

#include <cstdint>
#include <string_view>

#include "paddle_lite/text/grammar/budget.h"
#include "paddle_lite/text/grammar/char_dfa.h"

namespace paddle_lite::grammar {

enum class Anchoring : uint8_t { kWholeText, kAnywhere };

// The texts that an ECMA-262 expression matches.
SharedDfa CompileRegex(std::string_view pattern, Anchoring anchoring, Budget& budget);

}  // namespace paddle_lite::grammar
