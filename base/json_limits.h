#pragma once

#include <cstdint>
#include <string_view>

namespace paddle_lite {

inline constexpr int kMaxNesting = 32;  // It holds for a config's blocks too.
inline constexpr int64_t kMaxJsonValues = 1 << 20;

// Throws if the JSON is nested too deeply or has too many values. Call it before parsing, because a
// parsed value takes dozens of times the memory of its text. Returns the number of values.
int64_t CheckJsonLimits(std::string_view json);

}  // namespace paddle_lite
