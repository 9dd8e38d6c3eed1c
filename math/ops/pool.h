// 2D pooling of NHWC images (see window.h), and conversion between NCHW and NHWC.
#pragma once

#include <cstdint>

#include "math/kernel.h"
#include "math/matrix.h"
#include "math/ops/window.h"

namespace paddle_lite::op {

// The largest kernel area. `winners` stores tap indices as floats, which are exact up to 2^24.
inline constexpr int64_t kMostPooledTaps = 1 << 24;

enum class PoolKind : uint8_t { kMax, kAverage };

struct PoolShape {
  Window window;  // It must have no dilation, and less padding than its kernel size.
  int64_t channels = 1;
  PoolKind kind = PoolKind::kMax;
};

// PyTorch's max_pool2d, which propagates NaN, or its avg_pool2d with count_include_pad=True.
struct Pool {
  PoolShape shape;
  Matrix x;
  Matrix y;
  // Optional, for kMax; shaped like y. The argmax: the index of the first tap that holds the
  // maximum.
  Matrix winners;

  void Check(Device device) const;
};

struct PoolBackward {
  PoolShape shape;
  Matrix winners;  // From Pool; needed for kMax.
  Matrix dy;
  Destination dx;

  void Check(Device device) const;
};

// Views each row as a matrix with `inner` columns and transposes it. This converts between NCHW and
// NHWC.
struct SwapAxes {
  Matrix x;
  int64_t inner = 1;
  Destination y;

  void Check(Device device) const;
};

using PoolKernels = KernelFamily<Pool, PoolBackward, SwapAxes>;

}  // namespace paddle_lite::op
