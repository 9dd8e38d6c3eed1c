// 2D pooling of NHWC images (see window.h), and conversion between NCHW and NHWC.
#pragma once

#include <cstdint>

#include "math/matrix.h"
#include "math/ops/operation.h"
#include "math/ops/window.h"

namespace paddle_lite::op {

// The largest kernel area. `winners` stores tap indices as floats, which are exact up to 2^24.
inline constexpr int64_t kMostPooledTaps = 1 << 24;

enum class PoolKind : uint8_t { kMax, kAverage };

struct PoolShape {
  Window window;  // It must have no dilation, and less padding than its kernel size.
  int64_t channels = 1;
  PoolKind kind = PoolKind::kMax;

  void Check(const OperandCheck& check, const Matrix& whole, const Matrix& pooled,
             const Matrix& winners) const {
    window.Check(check);
    for (const WindowAxis& axis : {window.down, window.across}) {
      check.That(axis.dilation == 1 && axis.padding < axis.kernel,
                 "expected no dilation, and less padding than kernel");
    }
    check.That(window.taps() <= kMostPooledTaps, "the kernel is too large");
    CheckImages(check, "the input images", whole, whole.rows(), window.pixels() * channels);
    CheckImages(check, "the pooled images", pooled, whole.rows(), window.outputs() * channels);
    if (winners) CheckImages(check, "winners", winners, pooled.rows(), pooled.cols());
  }
};

// PyTorch's max_pool2d, which propagates NaN, or its avg_pool2d with count_include_pad=True.
struct Pool {
  PoolShape shape;
  Matrix x;
  Matrix y;
  // Optional, for kMax; shaped like y. The argmax: the index of the first tap that holds the
  // maximum.
  Matrix winners;

  void Check(const OperandCheck& check) const {
    shape.Check(check, x, y, winners);
    check.That(!winners || shape.kind == PoolKind::kMax,
               "average pooling takes no winners (argmax indices)");
  }
};

struct PoolBackward {
  PoolShape shape;
  Matrix winners;  // From Pool; needed for kMax.
  Matrix dy;
  Destination dx;

  void Check(const OperandCheck& check) const {
    shape.Check(check, dx, dy, winners);
    check.That(winners || shape.kind != PoolKind::kMax,
               "max pooling needs winners (the argmax indices)");
  }
};

// Views each row as a matrix with `inner` columns and transposes it. This converts between NCHW and
// NHWC.
struct SwapAxes {
  Matrix x;
  int64_t inner = 1;
  Destination y;

  void Check(const OperandCheck& check) const {
    check.Holds("x", x);
    check.IsLike("y", y, x);
    check.That(inner > 0 && x.cols() % inner == 0, "inner should divide the columns");
  }
};

using PoolKernels = KernelFamily<Pool, PoolBackward, SwapAxes>;

}  // namespace paddle_lite::op
