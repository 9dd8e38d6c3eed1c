#pragma once

#include <cstdint>

namespace paddle_lite {

inline constexpr int kMaxNesting = 32;  // It holds for a config's blocks too.
inline constexpr int64_t kMaxJsonValues = 1 << 20;

}  // namespace paddle_lite
