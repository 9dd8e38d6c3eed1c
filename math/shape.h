#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace paddle_lite {

// The sizes of a tensor's axes, outermost first. An empty shape is a scalar.
using Shape = std::vector<int64_t>;

// The limit on a tensor's size. It is low enough that sums of byte sizes cannot overflow 64 bits.
inline constexpr int64_t kMaxElements = int64_t{1} << 40;

// The product of the sizes. Throws if a size is negative or the product exceeds kMaxElements.
int64_t ElementCount(std::span<const int64_t> shape);

// For example, "[3, 4]".
std::string ToString(std::span<const int64_t> shape);

}  // namespace paddle_lite
