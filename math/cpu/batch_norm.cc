// The CPU kernels of math/ops/batch_norm.h.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "math/cpu/batch_norm.cc"
#include <hwy/foreach_target.h>

#include "math/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace paddle_lite::cpu::HWY_NAMESPACE {
namespace {

#include "math/cpu/chosen_activation-inl.h"

// Calls body(rows, chunk) for blocks that cover `part`, so that per-channel values stay in
// registers.
template <typename Body>
HWY_INLINE void ForBlocks(Range part, int64_t channels, const Body body) {
  constexpr int64_t kRowsAtOnce = 32;  // Few enough to stay in cache from one chunk to the next.
  for (int64_t first = part.begin; first < part.end; first += kRowsAtOnce) {
    const Range rows{first, std::min(part.end, first + kRowsAtOnce)};
    ForChunks(channels, [&](auto chunk) HWY_ATTR { body(rows, chunk); });
  }
}

template <typename Body>
void ForBlocks(Context& context, const Matrix& x, const Body& body) {
  context.Split(x.rows(), 1, 3 * x.size(),
                [&](Range part, int) HWY_ATTR { ForBlocks(part, x.cols(), body); });
}

// Two sums over a block of rows. To keep them accurate, `pivot` is subtracted from each value
// first.
struct BlockSums {
  Real pivot;
  Real first;
  Real second;
};

// Adds up the BlockSums that fill(rows, chunk, block) computes, in double and in a fixed order.
template <typename Fill>
void SumBlocks(Context& context, const Matrix& x, const Matrix& sums, const Fill& fill) {
  const int tasks = context.pool().TasksFor(3 * x.size());
  const int64_t stride = RoundUp(x.cols(), kFloatsInLine);
  auto* partial = context.scratch().Get<double>(2 * stride * tasks);
  context.pool().Run(tasks, [&](int task) HWY_ATTR {
    double* firsts = partial + 2 * stride * task;
    std::fill_n(firsts, 2 * stride, 0.0);
    ForBlocks(Share(x.rows(), task, tasks), x.cols(), [=](Range rows, auto chunk) HWY_ATTR {
      BlockSums block{0.0F, 0.0F, 0.0F};
      fill(rows, chunk, block);
      float lanes[3][kLanes];
      Chunk<true>().Store(block.pivot, lanes[0]);
      Chunk<true>().Store(block.first, lanes[1]);
      Chunk<true>().Store(block.second, lanes[2]);
      for (int64_t i = 0; i < kLanes; ++i) {
        const double first = static_cast<double>(rows.size()) * lanes[0][i] + lanes[1][i];
        firsts[chunk.start + i] += first;
        firsts[stride + chunk.start + i] += lanes[0][i] * (first + lanes[1][i]) + lanes[2][i];
      }
    });
  });
  for (int64_t c = 0; c < x.cols(); ++c) {
    for (int task = 1; task < tasks; ++task) {
      partial[c] += partial[2 * stride * task + c];
      partial[stride + c] += partial[2 * stride * task + stride + c];
    }
    sums.Row<double>(op::kTermCount)[c] = static_cast<double>(x.rows());
    sums.Row<double>(op::kFirstSum)[c] = partial[c];
    sums.Row<double>(op::kSecondSum)[c] = partial[stride + c];
  }
}

// The slow path, for a channel whose squares overflow a float.
void SumChannelInDouble(const op::SumChannels& op, int64_t channel) {
  double sum = 0;
  double squares = 0;
  for (int64_t row = 0; row < op.x.rows(); ++row) {
    const double value = op.x.Row(row)[channel];
    sum += value;
    squares += value * value;
  }
  op.sums.Row<double>(op::kFirstSum)[channel] = sum;
  op.sums.Row<double>(op::kSecondSum)[channel] = squares;
}

// The parameters of an op::Normalization for one chunk of channels.
struct ChannelNorm {
  template <typename ChunkType>
  HWY_INLINE ChannelNorm(const op::Normalization& norm, ChunkType chunk)
      : by(MakeStandardizer(chunk.Load(norm.moments.Row(0)), chunk.Load(norm.moments.Row(1)))),
        gain(chunk.Load(norm.gain.Row(0))),
        bias(norm.bias ? chunk.Load(norm.bias.Row(0)) : 0.0F) {}

  HWY_INLINE Real Standardized(Real x) const { return Standardize(by, x); }
  HWY_INLINE Real Preactivation(Real x) const { return MulAdd(Standardized(x), gain, bias); }

  Standardizer by;
  Real gain;
  Real bias;
};

// The pivot is the block's first row, so that a large mean does not swamp the variance.
void Run(Context& context, const op::SumChannels& op) {
  SumBlocks(context, op.x, op.sums, [x = op.x](Range rows, auto chunk, BlockSums& block) HWY_ATTR {
    block.pivot = chunk.Load(x.Row(rows.begin));
    for (int64_t row = rows.begin + 1; row < rows.end; ++row) {
      const Real offset = chunk.Load(x.Row(row)) - block.pivot;
      block.first = block.first + offset;
      block.second = MulAdd(offset, offset, block.second);
    }
  });
  for (int64_t c = 0; c < op.x.cols(); ++c) {
    if (!std::isfinite(op.sums.Row<double>(op::kSecondSum)[c])) SumChannelInDouble(op, c);
  }
}

void Run(Context& /*context*/, const op::ChannelMoments& op) {
  for (int64_t c = 0; c < op.moments.cols(); ++c) op.RunChannel(c);
}

void Run(Context& /*context*/, const op::UpdateRunningMoments& op) {
  for (int64_t c = 0; c < op.sums.cols(); ++c) op.RunChannel(c);
}

void Run(Context& /*context*/, const op::FoldBatchNorm& op) {
  for (int64_t c = 0; c < op.folded.cols(); ++c) op.RunChannel(c);
}

void Run(Context& context, const op::BatchNorm& op) {
  ForBlocks(context, op.x, [op](Range rows, auto chunk) HWY_ATTR {
    const ChannelNorm norm(op.norm, chunk);
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      const Real value = norm.Preactivation(chunk.Load(op.x.Row(row)));
      chunk.Store(Activated(op.norm.activation, value), op.y.Row(row));
    }
  });
}

// The output is recomputed, which is faster than reading it from memory.
void Run(Context& context, const op::SumBatchNormGradients& op) {
  SumBlocks(context, op.x, op.sums, [op](Range rows, auto chunk, BlockSums& block) HWY_ATTR {
    const ChannelNorm norm(op.norm, chunk);
    const Activation activation = op.norm.activation;
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      const Real x = chunk.Load(op.x.Row(row));
      Real dy = chunk.Load(op.dy.Row(row));
      if (activation != Activation::kNone) {
        const Real input = norm.Preactivation(x);
        dy = ActivationGradient(
            activation, SlopeNeedsInput(activation) ? input : Activated(activation, input), dy);
        chunk.Store(dy, op.dy.Row(row));
      }
      block.first = block.first + dy;
      block.second = MulAdd(dy, norm.Standardized(x), block.second);
    }
  });
  for (int64_t c = 0; c < op.x.cols(); ++c) op.FinishChannel(c);
}

void Run(Context& context, const op::BatchNormBackward& op) {
  auto* means = context.scratch().Get<float>(2 * op.x.cols());
  float* slopes = means + op.x.cols();
  for (int64_t c = 0; c < op.x.cols(); ++c) {
    means[c] = op.sums ? static_cast<float>(MeanOfSum(op.sums, op::kFirstSum, c)) : 0;
    slopes[c] = op.sums ? static_cast<float>(MeanOfSum(op.sums, op::kSecondSum, c)) : 0;
  }
  ForBlocks(context, op.x, [=](Range rows, auto chunk) HWY_ATTR {
    const ChannelNorm norm(op.norm, chunk);
    const Real mean = chunk.Load(means);
    const Real slope = chunk.Load(slopes);
    const Real scale = InverseStd(norm.by) * norm.gain;
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      const Real along = norm.Standardized(chunk.Load(op.x.Row(row))) * slope;
      chunk.Write((chunk.Load(op.dy.Row(row)) - mean - along) * scale, op.dx, row);
    }
  });
}

std::unique_ptr<op::BatchNormKernels> NewBatchNormKernels(Context& context) {
  return op::BatchNormKernels::Of([&](const auto& op) { Run(context, op); });
}

}  // namespace
}  // namespace paddle_lite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
PADDLE_LITE_EXPORT_KERNELS(BatchNorm)
#endif
