// The CUDA kernels of math/ops/pool.h.

#include <cmath>

#include "cuda/kernels/launch.cuh"
#include "cuda/kernels/window.cuh"

namespace paddle_lite::gpu {
namespace {

void Run(Context& context, const op::Pool& op) {
  const op::Window window = op.shape.window;
  const Matrix x = op.x.InRowsOf(op.shape.channels);
  const Matrix y = op.y.InRowsOf(op.shape.channels);
  const Matrix winners = op.winners.InRowsOf(op.shape.channels);
  if (op.shape.kind == op::PoolKind::kAverage) {
    ForElements(context, y, [window, x, y] __device__(int64_t output, Chunk chunk) {
      Quad sum = 0.0F;
      ForTaps(window, output,
              [&](int64_t, int64_t pixel) { sum = sum + chunk.Load(x.Row(pixel)); });
      chunk.Store(sum * (1 / static_cast<float>(window.taps())), y.Row(output));
    });
    return;
  }
  ForElements(context, y, [window, x, y, winners] __device__(int64_t output, Chunk chunk) {
    Quad largest = 0.0F;
    Quad winner = -1.0F;
    ForTaps(window, output, [&](int64_t tap, int64_t pixel) {
      const Quad value = chunk.Load(x.Row(pixel));
      for (int lane = 0; lane < kLanes; ++lane) {
        if (winner[lane] < 0 || value[lane] > largest[lane] || std::isnan(value[lane])) {
          largest[lane] = value[lane];
          winner[lane] = static_cast<float>(tap);
        }
      }
    });
    chunk.Store(largest, y.Row(output));
    if (winners) chunk.Store(winner, winners.Row(output));
  });
}

void Run(Context& context, const op::PoolBackward& op) {
  const op::PoolShape shape = op.shape;
  const Matrix winners = op.winners.InRowsOf(shape.channels);
  const Matrix dy = op.dy.InRowsOf(shape.channels);
  const Destination dx = op.dx.InRowsOf(shape.channels);
  ForElements(context, dx, [shape, winners, dy, dx] __device__(int64_t pixel, Chunk chunk) {
    Quad sum = 0.0F;
    ForReaders(shape.window, pixel, [&](int64_t tap, int64_t output) {
      const Quad gradient = chunk.Load(dy.Row(output));
      if (shape.kind == op::PoolKind::kAverage) {
        sum = sum + gradient * (1 / static_cast<float>(shape.window.taps()));
        return;
      }
      const Quad winner = chunk.Load(winners.Row(output));
      sum = sum + EachLane([&](int lane) {
              return winner[lane] == static_cast<float>(tap) ? gradient[lane] : 0;
            });
    });
    chunk.Write(sum, dx, pixel);
  });
}

void Run(Context& context, const op::SwapAxes& op) {
  const int64_t outer = op.x.cols() / op.inner;
  ForElements(context, op.y, [op, outer] __device__(int64_t row, Chunk chunk) {
    const Quad values = EachLane([&](int lane) {
      const int64_t at = chunk.start() + lane;
      return at < op.y.cols() ? op.x.Row(row)[at % outer * op.inner + at / outer] : 0;
    });
    chunk.Write(values, op.y, row);
  });
}

}  // namespace

std::unique_ptr<op::PoolKernels> MakePoolKernels(Context& context) {
  return op::PoolKernels::Of([&](const auto& op) { Run(context, op); });
}

}  // namespace paddle_lite::gpu
