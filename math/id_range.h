#pragma once

#include <cstdint>
#include <string>

#include "base/portable.h"

namespace paddle_lite {

// A label that a loss leaves out, as PyTorch's ignore_index does.
inline constexpr int32_t kIgnoredId = -100;

// The `count` consecutive ids that start at `first`.
struct IdRange {
  int32_t first = 0;
  int32_t count = 0;

  PADDLE_LITE_HOST_DEVICE bool Contains(int64_t id) const {
    return id >= first && id < int64_t{first} + count;
  }

  // For example, "0 to 9".
  std::string ToString() const {
    return std::to_string(first) + " to " + std::to_string(int64_t{first} + count - 1);
  }

  // The message for an id that is out of range.
  std::string DescribeOutside(int64_t id) const {
    return "id " + std::to_string(id) + " is outside the range " + ToString();
  }

  bool operator==(const IdRange&) const = default;
};

inline std::string DescribeBadId(int64_t row, int64_t id, IdRange range) {
  return "row " + std::to_string(row) + ": " + range.DescribeOutside(id);
}

}  // namespace paddle_lite
