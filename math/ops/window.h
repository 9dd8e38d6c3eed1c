// The geometry of a convolution or pooling kernel that slides over images.
//
// Image operations take contiguous matrices with one row per image, in NHWC (channels-last) order:
// the channels of a pixel are adjacent, and the pixels go row by row.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/portable.h"
#include "math/ops/operation.h"

namespace paddle_lite::op {

// One axis of a window, with PyTorch's options. A tap is one position in the kernel.
struct WindowAxis {
  int64_t size = 1;  // The input's size along this axis.
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t padding = 0;
  int64_t dilation = 1;

  // The number of input positions from the first tap to the last.
  PADDLE_LITE_HOST_DEVICE int64_t span() const { return (kernel - 1) * dilation + 1; }
  PADDLE_LITE_HOST_DEVICE int64_t outputs() const {
    return (size + 2 * padding - span()) / stride + 1;
  }
  // The input position that an output reads at `tap`. It may lie in the padding.
  PADDLE_LITE_HOST_DEVICE int64_t Source(int64_t output, int64_t tap) const {
    return output * stride - padding + tap * dilation;
  }
  PADDLE_LITE_HOST_DEVICE bool Holds(int64_t source) const { return source >= 0 && source < size; }
};

struct Window {
  WindowAxis down;    // The height axis.
  WindowAxis across;  // The width axis.

  PADDLE_LITE_HOST_DEVICE int64_t pixels() const { return down.size * across.size; }
  PADDLE_LITE_HOST_DEVICE int64_t outputs() const { return down.outputs() * across.outputs(); }
  PADDLE_LITE_HOST_DEVICE int64_t taps() const { return down.kernel * across.kernel; }

  void Check(const OperandCheck& check) const {
    for (const WindowAxis& axis : {down, across}) {
      check.That(axis.size > 0 && axis.kernel > 0 && axis.stride > 0 && axis.dilation > 0 &&
                     axis.padding >= 0 && axis.span() <= axis.size + 2 * axis.padding,
                 "the window should fit in the padded image");
    }
  }
};

// Checks that `matrix` is contiguous, with `images` rows of `values` values.
inline void CheckImages(const OperandCheck& check, std::string_view name, const Matrix& matrix,
                        int64_t images, int64_t values) {
  check.Is(name, matrix, images, values);
  check.That(matrix.contiguous(), "images should be contiguous");
}

}  // namespace paddle_lite::op
