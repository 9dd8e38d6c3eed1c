// The CPU kernels of math/ops/steps.h.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "math/cpu/steps.cc"
#include <hwy/foreach_target.h>

#include "math/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace paddle_lite::cpu::HWY_NAMESPACE {
namespace {

void PoolByMax(const op::PoolSteps& op, int64_t sequence) {
  const int64_t cols = op.y.cols();
  float* y = op.y.Row(sequence);
  auto* winners = op.winners.Row<int32_t>(sequence);
  std::fill_n(y, cols, 0.0F);
  std::fill_n(winners, cols, 0);
  for (int32_t step = op.skip; step < op.sequences.Length(sequence); ++step) {
    const float* x = op.x.Row(op.sequences.Start(sequence) + step);
    KeepLarger(x, step, step == op.skip, cols, y, winners);
  }
}

void PoolBySum(const op::PoolSteps& op, int64_t sequence) {
  const auto span = op::PoolSteps::SpanOf(op.pooling, op.skip, op.sequences.Length(sequence));
  SumBlock({span.begin, span.end}, {0, op.y.cols()}, op.y.Row(sequence), false,
           [x = op.x, start = op.sequences.Start(sequence), weight = span.weight](int64_t step,
                                                                                  auto chunk)
               HWY_ATTR { return chunk.Load(x.Row(start + step)) * weight; });
}

void PoolBackwardRow(const op::PoolStepsBackward& op, int64_t row) {
  const auto [sequence, step] = op.sequences.Locate(row);
  const auto span = op::PoolSteps::SpanOf(op.pooling, op.skip, op.sequences.Length(sequence));
  const bool counts = step >= span.begin && step < span.end;
  const float* dy = op.dy.Row(sequence);
  const int32_t* winners =
      op.pooling == StepPooling::kMax ? op.winners.Row<int32_t>(sequence) : nullptr;
  float* dx = op.dx.Row(row);
  const bool adds = op.dx.adds();
  for (int64_t col = 0, cols = op.dx.cols(); col < cols; ++col) {
    const bool receives = counts && (winners == nullptr || winners[col] == step);
    dx[col] = (adds ? dx[col] : 0) + (receives ? dy[col] * span.weight : 0);
  }
}

// Each sine and cosine is computed once, and serves all the heads.
void RotateRow(const op::Rotate& op, int64_t row) {
  const int64_t half = op.frequencies.cols();
  const int64_t cols = op.x.cols();
  const auto position = static_cast<float>(op.sequences.Position(row));
  const float* x = op.x.Row(row);
  float* y = op.y.Row(row);
  const bool adds = op.y.adds();
  ForChunks(half, [&](auto chunk) HWY_ATTR {
    HWY_ALIGN float angles[kLanes];
    hn::Store(chunk.Load(op.frequencies.Row(0)).lanes, Tag(), angles);
    for (float& angle : angles) angle = op::Rotate::Angle(position, angle);
    const Real cosine = Real(hn::Cos(Tag(), hn::Load(Tag(), angles))) * op.scale;
    const Real sine =
        Real(hn::Sin(Tag(), hn::Load(Tag(), angles))) * (op.inverse ? -op.scale : op.scale);
    for (int64_t head = 0; head < cols; head += 2 * half) {
      const Real first = chunk.Load(x + head);
      const Real second = chunk.Load(x + head + half);
      chunk.Write(MulAdd(first, cosine, -(second * sine)), y + head, adds);
      chunk.Write(MulAdd(second, cosine, first * sine), y + head + half, adds);
    }
  });
}

void Run(Context& context, const op::AddPositions& op) {
  ForRows(context, op.x, 3, [op](int64_t row) HWY_ATTR {
    const float* position = op.table.Row(op.sequences.Position(row));
    ForChunks(op.x.cols(), [&](auto chunk) HWY_ATTR {
      chunk.Store(chunk.Load(op.x.Row(row)) + chunk.Load(position), op.y.Row(row));
    });
  });
}

void Run(Context& context, const op::Rotate& op) {
  ForRows(context, op.x, 3, [&op](int64_t row) HWY_ATTR { RotateRow(op, row); });
}

void Run(Context& context, const op::SumByPosition& op) {
  ForElements(context, op.y, 1 + op.sequences.count(), [op](int64_t step, auto chunk) HWY_ATTR {
    Real sum = 0.0F;
    for (int64_t i = 0; i < op.sequences.count(); ++i) {
      if (step < op.sequences.Length(i))
        sum = sum + chunk.Load(op.x.Row(op.sequences.Start(i) + step));
    }
    chunk.Write(sum, op.y, step);
  });
}

void Run(Context& context, const op::PoolSteps& op) {
  context.Split(op.y.rows(), 1, op.x.size(), [&](Range part, int) HWY_ATTR {
    for (int64_t sequence = part.begin; sequence < part.end; ++sequence) {
      (op.pooling == StepPooling::kMax ? PoolByMax : PoolBySum)(op, sequence);
    }
  });
}

void Run(Context& context, const op::PoolStepsBackward& op) {
  ForRows(context, op.dx, 2, [op](int64_t row) HWY_ATTR { PoolBackwardRow(op, row); });
}

void Run(Context& context, const op::UnfoldSteps& op) {
  ForRows(context, op.y, 4, [op](int64_t row) HWY_ATTR {
    const Sequences::Place place = op.sequences.Locate(row);
    if (op.pages.addresses) std::copy_n(op.x.Row(row), op.x.cols(), op.CachedInput(place));
    for (int64_t tap = 0; tap < op.taps.count; ++tap) {
      const float* x = op.Input(place, tap);
      float* y = op.y.Row(row) + tap;
      for (int64_t col = 0; col < op.x.cols(); ++col)
        y[col * op.taps.count] = x != nullptr ? x[col] : 0;
    }
  });
}

void Run(Context& context, const op::FoldSteps& op) {
  ForRows(context, op.dx, 4 * op.taps.count, [op](int64_t row) HWY_ATTR {
    const auto [sequence, step] = op.sequences.Locate(row);
    float* dx = op.dx.Row(row);
    if (!op.dx.adds()) std::fill_n(dx, op.dx.cols(), 0.0F);
    for (int64_t tap = 0; tap < op.taps.count; ++tap) {
      const int64_t reader = step - op.taps.Offset(tap);
      if (reader < 0 || reader >= op.sequences.Length(sequence)) continue;
      const float* dy = op.dy.Row(row - step + reader) + tap;
      for (int64_t col = 0; col < op.dx.cols(); ++col) dx[col] += dy[col * op.taps.count];
    }
  });
}

std::unique_ptr<op::StepKernels> NewStepKernels(Context& context) {
  return op::StepKernels::Of([&](const auto& op) { Run(context, op); });
}

}  // namespace
}  // namespace paddle_lite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
PADDLE_LITE_EXPORT_KERNELS(Step)
#endif
