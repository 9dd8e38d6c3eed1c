// The CUDA kernels of math/ops/steps.h.

#include <cmath>

#include "cuda/kernels/launch.cuh"

namespace paddle_lite::gpu {
namespace {

// NaN counts as the maximum, so that it propagates.
void PoolStepsByMax(const Context& context, const op::PoolSteps& op) {
  ForValues(context, op.y.rows(), op.y.cols(), [op] __device__(int64_t sequence, int64_t col) {
    float largest = 0;
    int32_t winner = 0;
    for (int32_t step = op.skip; step < op.sequences.Length(sequence); ++step) {
      const float value = op.x.Row(op.sequences.Start(sequence) + step)[col];
      if (step > op.skip && (value <= largest || std::isnan(largest))) continue;
      largest = value;
      winner = step;
    }
    op.y.Row(sequence)[col] = largest;
    op.winners.Row<int32_t>(sequence)[col] = winner;
  });
}

void Run(Context& context, const op::AddPositions& op) {
  ForElements(context, op.x, [op] __device__(int64_t row, Chunk chunk) {
    const float* position = op.table.Row(op.sequences.Position(row));
    chunk.Store(chunk.Load(op.x.Row(row)) + chunk.Load(position), op.y.Row(row));
  });
}

void Run(Context& context, const op::Rotate& op) {
  ForValues(context, op.x.rows(), op.x.cols() / 2, [op] __device__(int64_t row, int64_t pair) {
    const int64_t half = op.frequencies.cols();
    const int64_t col = pair / half * 2 * half + pair % half;
    const float angle = op::Rotate::Angle(static_cast<float>(op.sequences.Position(row)),
                                          op.frequencies.Row(0)[pair % half]);
    const float cosine = cosf(angle) * op.scale;
    const float sine = sinf(angle) * (op.inverse ? -op.scale : op.scale);
    const float first = op.x.Row(row)[col];
    const float second = op.x.Row(row)[col + half];
    float* y = op.y.Row(row) + col;
    y[0] = (op.y.adds() ? y[0] : 0) + (first * cosine - second * sine);
    y[half] = (op.y.adds() ? y[half] : 0) + (second * cosine + first * sine);
  });
}

void Run(Context& context, const op::SumByPosition& op) {
  ForElements(context, op.y, [op] __device__(int64_t step, Chunk chunk) {
    Quad sum = 0.0F;
    for (int64_t i = 0; i < op.sequences.count(); ++i) {
      if (step < op.sequences.Length(i))
        sum = sum + chunk.Load(op.x.Row(op.sequences.Start(i) + step));
    }
    chunk.Write(sum, op.y, step);
  });
}

void Run(Context& context, const op::PoolSteps& op) {
  if (op.pooling == StepPooling::kMax) return PoolStepsByMax(context, op);
  ForElements(context, op.y, [op] __device__(int64_t sequence, Chunk chunk) {
    const auto span = op::PoolSteps::SpanOf(op.pooling, op.skip, op.sequences.Length(sequence));
    Quad sum = 0.0F;
    for (int64_t step = span.begin; step < span.end; ++step) {
      sum = sum + chunk.Load(op.x.Row(op.sequences.Start(sequence) + step));
    }
    chunk.Store(sum * span.weight, op.y.Row(sequence));
  });
}

void Run(Context& context, const op::PoolStepsBackward& op) {
  ForElements(context, op.dx, [op] __device__(int64_t row, Chunk chunk) {
    const Sequences::Place place = op.sequences.Locate(row);
    const auto span =
        op::PoolSteps::SpanOf(op.pooling, op.skip, op.sequences.Length(place.sequence));
    const Quad dy = chunk.Load(op.dy.Row(place.sequence)) * span.weight;
    const Quad received = EachLane([&](int lane) {
      const int64_t col = chunk.start() + lane;
      const bool receives = op.pooling == StepPooling::kMax
                                ? place.step >= op.skip && col < op.dy.cols() &&
                                      op.winners.Row<int32_t>(place.sequence)[col] == place.step
                                : place.step >= span.begin && place.step < span.end;
      return receives ? dy[lane] : 0.0F;
    });
    chunk.Write(received, op.dx, row);
  });
}

void Run(Context& context, const op::UnfoldSteps& op) {
  ForValues(context, op.y.rows(), op.y.cols(), [op] __device__(int64_t row, int64_t col) {
    const int64_t channel = col / op.taps.count;
    const int64_t tap = col % op.taps.count;
    const Sequences::Place place = op.sequences.Locate(row);
    if (op.pages.addresses && tap == 0) op.CachedInput(place)[channel] = op.x.Row(row)[channel];
    const float* x = op.Input(place, tap);
    op.y.Row(row)[col] = x != nullptr ? x[channel] : 0;
  });
}

void Run(Context& context, const op::FoldSteps& op) {
  ForValues(context, op.dx.rows(), op.dx.cols(), [op] __device__(int64_t row, int64_t col) {
    const Sequences::Place place = op.sequences.Locate(row);
    float sum = op.dx.adds() ? op.dx.Row(row)[col] : 0;
    for (int64_t tap = 0; tap < op.taps.count; ++tap) {
      const int64_t reader = place.step - op.taps.Offset(tap);
      if (reader < 0 || reader >= op.sequences.Length(place.sequence)) continue;
      sum += op.dy.Row(row - place.step + reader)[col * op.taps.count + tap];
    }
    op.dx.Row(row)[col] = sum;
  });
}

}  // namespace

std::unique_ptr<op::StepKernels> MakeStepKernels(Context& context) {
  return op::StepKernels::Of([&](const auto& op) { Run(context, op); });
}

}  // namespace paddle_lite::gpu
