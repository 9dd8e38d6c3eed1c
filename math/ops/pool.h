// Pooling of images, which lie as window.h says, and the way to and from that order.
#pragma once

#include <cstdint>

#include "math/kernel.h"
#include "math/matrix.h"
#include "math/ops/window.h"

namespace paddle_lite::op {

// Up to here, a float holds the number of every tap.
inline constexpr int64_t kMostPooledTaps = 1 << 24;

enum class PoolKind : uint8_t { kMax, kAverage };

struct PoolShape {
  Window window;  // Without dilation, and with less padding than kernel.
  int64_t channels = 1;
  PoolKind kind = PoolKind::kMax;
};

// PyTorch's max_pool2d, in which NaN wins, or its avg_pool2d, in which padding counts as zeros.
struct Pool {
  PoolShape shape;
  Matrix x;
  Matrix y;
  Matrix winners;  // Optional, for kMax; like y. The tap that gave each value: the first of equals.

  void Check(Device device) const;
};

struct PoolBackward {
  PoolShape shape;
  Matrix winners;  // For kMax.
  Matrix dy;
  Destination dx;

  void Check(Device device) const;
};

// Takes each row for a matrix whose own rows have `inner` values, and transposes that.
struct SwapAxes {
  Matrix x;
  int64_t inner = 1;
  Destination y;

  void Check(Device device) const;
};

using PoolKernels = KernelFamily<Pool, PoolBackward, SwapAxes>;

}  // namespace paddle_lite::op
