#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace paddle_lite {

// The sizes of a tensor's axes, outermost first. No axes means one value.
using Shape = std::vector<int64_t>;

// Leaves room to multiply a count by an element's size, and to add such products, in 64 bits.
inline constexpr int64_t kMaxElements = int64_t{1} << 40;

// Throws on a negative size, and past kMaxElements.
int64_t ElementCount(std::span<const int64_t> shape);

// "[3, 4]"
std::string ToString(std::span<const int64_t> shape);

}  // namespace paddle_lite
