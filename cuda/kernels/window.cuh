// Iterates over the taps (kernel positions) of a window. Pixels and outputs are numbered across all
// the images of a batch.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "math/ops/window.h"

namespace paddle_lite::gpu {

inline constexpr int64_t kNoPixel = -1;

// The pixel that a tap of an output reads, or kNoPixel in the padding.
__device__ inline int64_t PixelUnder(const op::Window& window, int64_t output, int64_t tap) {
  const int64_t line = output / window.across.outputs();
  const int64_t row = window.down.Source(line % window.down.outputs(), tap / window.across.kernel);
  const int64_t col =
      window.across.Source(output % window.across.outputs(), tap % window.across.kernel);
  if (!window.down.Holds(row) || !window.across.Holds(col)) return kNoPixel;
  return (line / window.down.outputs() * window.down.size + row) * window.across.size + col;
}

// Calls body(tap, pixel) for the taps of an output that lie in the image.
template <typename Body>
__device__ void ForTaps(const op::Window& window, int64_t output, const Body& body) {
  const int64_t line = output / window.across.outputs();
  const int64_t output_row = line % window.down.outputs();
  const int64_t output_col = output % window.across.outputs();
  const int64_t first = line / window.down.outputs() * window.pixels();
  for (int64_t i = 0; i < window.down.kernel; ++i) {
    const int64_t row = window.down.Source(output_row, i);
    for (int64_t j = 0; j < window.across.kernel && window.down.Holds(row); ++j) {
      const int64_t col = window.across.Source(output_col, j);
      if (window.across.Holds(col))
        body(i * window.across.kernel + j, first + row * window.across.size + col);
    }
  }
}

// Calls body(tap, output) along one axis, for each output that has a tap on `source`.
template <typename Body>
__device__ void ForReadersAlong(const op::WindowAxis& axis, int64_t source, const Body& body) {
  const int64_t padded = source + axis.padding;
  const int64_t first = padded < axis.span() ? 0 : (padded - axis.span()) / axis.stride + 1;
  for (int64_t output = first; output < axis.outputs() && output * axis.stride <= padded;
       ++output) {
    const int64_t offset = padded - output * axis.stride;
    if (offset % axis.dilation == 0) body(offset / axis.dilation, output);
  }
}

// Calls body(tap, output) for each output that reads a pixel. Gradients are gathered in this way,
// so that no two threads add to the same element.
template <typename Body>
__device__ void ForReaders(const op::Window& window, int64_t pixel, const Body& body) {
  const int64_t line = pixel / window.across.size;
  const int64_t first = line / window.down.size * window.outputs();
  ForReadersAlong(window.down, line % window.down.size, [&](int64_t i, int64_t row) {
    ForReadersAlong(window.across, pixel % window.across.size, [&](int64_t j, int64_t col) {
      body(i * window.across.kernel + j, first + row * window.across.outputs() + col);
    });
  });
}

}  // namespace paddle_lite::gpu
