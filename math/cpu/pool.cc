// The CPU kernels of math/ops/pool.h.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "math/cpu/pool.cc"
#include <hwy/foreach_target.h>

#include "math/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace paddle_lite::cpu::HWY_NAMESPACE {
namespace {

// The range of an output's taps (kernel positions) that lie inside the image.
HWY_INLINE Range TapsInside(const op::WindowAxis& axis, int64_t output) {
  const int64_t first = axis.Source(output, 0);
  return {std::max<int64_t>(0, -first), std::min(axis.kernel, axis.size - first)};
}

// The pixels that one output pools.
class PooledPixels {
 public:
  PooledPixels(const op::PoolShape& shape, int64_t row, int64_t col)
      : rows_(TapsInside(shape.window.down, row)),
        cols_(TapsInside(shape.window.across, col)),
        kernel_cols_(shape.window.across.kernel),
        channels_(shape.channels),
        line_(shape.window.across.size * channels_),
        corner_(shape.window.down.Source(row, 0) * line_ +
                shape.window.across.Source(col, 0) * channels_) {}

  float first_tap() const { return static_cast<float>(rows_.begin * kernel_cols_ + cols_.begin); }

  // Calls body(tap, the offset of its pixel in the image).
  template <typename Body>
  HWY_INLINE void ForEach(const Body& body) const {
    if (kernel_cols_ == 2 && rows_.begin == 0 && rows_.end == 2 && cols_.size() == 2) {
      // For the commonest window, the loops would cost more than the work.
      HWY_UNROLL(4) for (int tap = 0; tap < 4; ++tap) {
        body(static_cast<float>(tap), corner_ + tap / 2 * line_ + tap % 2 * channels_);
      }
      return;
    }
    for (int64_t i = rows_.begin; i < rows_.end; ++i) {
      for (int64_t j = cols_.begin; j < cols_.end; ++j)
        body(static_cast<float>(i * kernel_cols_ + j), corner_ + i * line_ + j * channels_);
    }
  }

 private:
  Range rows_;
  Range cols_;
  int64_t kernel_cols_;
  int64_t channels_;
  int64_t line_;
  int64_t corner_;
};

// Calls body(chunk, pixels, the offset of the output in its image) for one row of outputs.
template <typename Body>
HWY_INLINE void ForPooledRow(const op::PoolShape shape, int64_t row, const Body& body) {
  const int64_t cols = shape.window.across.outputs();
  for (int64_t col = 0; col < cols; ++col) {
    const PooledPixels pixels(shape, row, col);
    const int64_t at = (row * cols + col) * shape.channels;
    ForChunks(shape.channels, [&](auto chunk) HWY_ATTR { body(chunk, pixels, at); });
  }
}

// How far ahead the pixels of the next row of outputs lie, or 0 after the last. They are
// prefetched, because a line of an image is too short a run for the hardware prefetcher.
int64_t StepToNextRow(const op::PoolShape& shape, int64_t row) {
  const op::WindowAxis& down = shape.window.down;
  const bool has_next = down.Source(row + 1, down.kernel) <= down.size;
  return has_next ? down.stride * shape.window.across.size * shape.channels : 0;
}

void PoolRow(const op::Pool& op, int64_t image, int64_t row) {
  const int64_t ahead = StepToNextRow(op.shape, row);
  const float* x = op.x.Row(image);
  float* y = op.y.Row(image);
  float* winners = op.winners.Row(image);
  if (op.shape.kind == op::PoolKind::kAverage) {
    const float share = 1 / static_cast<float>(op.shape.window.taps());
    ForPooledRow(op.shape, row, [=](auto chunk, const PooledPixels& pixels, int64_t at) HWY_ATTR {
      Real sum = 0.0F;
      pixels.ForEach([&](float, int64_t pixel) HWY_ATTR { sum = sum + chunk.Load(x + pixel); });
      chunk.Store(sum * share, y + at);
    });
    return;
  }
  ForPooledRow(op.shape, row, [=](auto chunk, const PooledPixels& pixels, int64_t at) HWY_ATTR {
    Real largest = -INFINITY;
    Real winner = pixels.first_tap();
    pixels.ForEach([&](float tap, int64_t pixel) HWY_ATTR {
      const Real value = chunk.Load(x + pixel);
      PrefetchRow(x + pixel + ahead + chunk.start, 1);
      const Condition wins = hn::Or(largest < value, hn::IsNaN(value.lanes));
      largest = Select(wins, value, largest);
      winner = Select(wins, tap, winner);
    });
    chunk.Store(largest, y + at);
    if (winners != nullptr) chunk.Store(winner, winners + at);
  });
}

void PoolRowBack(const op::PoolBackward& op, int64_t image, int64_t row, bool add) {
  const float* winners = op.shape.kind == op::PoolKind::kMax ? op.winners.Row(image) : nullptr;
  const float* dy = op.dy.Row(image);
  float* dx = op.dx.Row(image);
  const int64_t ahead = StepToNextRow(op.shape, row);
  const float share = winners != nullptr ? 1 : 1 / static_cast<float>(op.shape.window.taps());
  ForPooledRow(op.shape, row, [=](auto chunk, const PooledPixels& pixels, int64_t at) HWY_ATTR {
    const Real gradient = chunk.Load(dy + at) * share;
    const Real winner = winners != nullptr ? chunk.Load(winners + at) : 0.0F;
    pixels.ForEach([&](float tap, int64_t pixel) HWY_ATTR {
      PrefetchRow(dx + pixel + ahead + chunk.start, 1);
      const Condition won = hn::Eq(winner.lanes, Real(tap).lanes);
      chunk.Write(winners != nullptr ? Select(won, gradient, 0.0F) : gradient, dx + pixel, add);
    });
  });
}

// Whether each pixel along an axis lies in exactly one window.
bool WindowsTile(const op::WindowAxis& axis) {
  return axis.stride == axis.kernel && axis.padding == 0 && axis.size % axis.kernel == 0;
}

// Where windows overlap or leave gaps, it zeroes each part of dx just before adding to it, so that
// the part is still in the L1 cache.
void PoolImageBack(const op::PoolBackward& op, int64_t image) {
  const op::WindowAxis& down = op.shape.window.down;
  const int64_t rows = down.outputs();
  const int64_t line = op.dx.cols() / down.size;
  const bool clears = !op.dx.adds() && !(WindowsTile(down) && WindowsTile(op.shape.window.across));
  float* dx = op.dx.Row(image);
  for (int64_t row = 0, cleared = 0; row < rows; ++row) {
    const int64_t end =
        row + 1 == rows ? down.size : std::min(down.size, down.Source(row, down.kernel));
    if (clears) std::fill(dx + cleared * line, dx + end * line, 0.0F);
    cleared = end;
    PoolRowBack(op, image, row, clears || op.dx.adds());
  }
}

// Transposes in blocks, so that both the reads and the writes use whole cache lines.
void SwapAxesOfRow(const op::SwapAxes& op, int64_t row) {
  const int64_t inner = op.inner;
  const int64_t outer = op.x.cols() / inner;
  const bool add = op.y.adds();
  const float* HWY_RESTRICT x = op.x.Row(row);
  float* HWY_RESTRICT y = op.y.Row(row);
  for (int64_t first = 0; first < outer; first += kFloatsInLine) {
    const int64_t count = std::min(kFloatsInLine, outer - first);
    for (int64_t j = 0; j < inner; ++j) {
      const float* from = x + first * inner + j;
      float* to = y + j * outer + first;
      for (int64_t i = 0; i < count; ++i) to[i] = add ? to[i] + from[i * inner] : from[i * inner];
    }
  }
}

void Run(Context& context, const op::Pool& op) {
  const int64_t rows = op.shape.window.down.outputs();
  context.Split(op.x.rows() * rows, 1, op.x.size() + op.y.size(), [&](Range part, int) HWY_ATTR {
    for (int64_t line = part.begin; line < part.end; ++line) PoolRow(op, line / rows, line % rows);
  });
}

void Run(Context& context, const op::PoolBackward& op) {
  ForRows(context, op.dx, 2, [&op](int64_t image) HWY_ATTR { PoolImageBack(op, image); });
}

void Run(Context& context, const op::SwapAxes& op) {
  ForRows(context, op.x, 4, [&op](int64_t row) HWY_ATTR { SwapAxesOfRow(op, row); });
}

std::unique_ptr<op::PoolKernels> NewPoolKernels(Context& context) {
  return op::PoolKernels::Of([&](const auto& op) { Run(context, op); });
}

}  // namespace
}  // namespace paddle_lite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
PADDLE_LITE_EXPORT_KERNELS(Pool)
#endif
