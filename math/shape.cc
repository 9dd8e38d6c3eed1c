#include "math/shape.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/check.h"

namespace paddle_lite {

int64_t ElementCount(std::span<const int64_t> shape) {
  int64_t count = 1;
  for (const int64_t size : shape) {
    if (size < 0) Fail("shape {} has a negative size", ToString(shape));
    if (size > kMaxElements || __builtin_mul_overflow(count, size, &count) ||
        count > kMaxElements) {
      Fail("shape {} is past the limit of {} values", ToString(shape), kMaxElements);
    }
  }
  return count;
}

std::string ToString(std::span<const int64_t> shape) {
  return fmt::format("[{}]", fmt::join(shape, ", "));
}

}  // namespace paddle_lite
