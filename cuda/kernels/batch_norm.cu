// The CUDA kernels of math/ops/batch_norm.h.

#include <algorithm>

#include "cuda/kernels/formulas.cuh"
#include "cuda/kernels/team.cuh"

namespace paddle_lite::gpu {
namespace {

// Enough threads to fill a GPU. Their partial sums take 4 MiB.
constexpr int64_t kMostSummingThreads = int64_t{1} << 16;

// One row's contribution: `first` goes to the first sum, and first * factor to the second.
struct ChannelTerms {
  Quad first;
  Quad factor;
};

// Sums terms(row, chunk) over the rows, in double and in a fixed order. Each thread sums one chunk
// of a strided subset of the rows, and then a team reduces each channel. It uses the scratch
// memory.
template <typename Terms>
void SumChannelTerms(Context& context, const Matrix& x, const Matrix& sums, const Terms& terms) {
  const int64_t rows = x.rows();
  const int64_t padded = RoundUp(x.cols(), kLanes);
  const int64_t shares =
      std::max<int64_t>(1, std::min(rows / 16, kMostSummingThreads / (ChunksIn(x.cols()) + 1)));
  auto* partial = context.Scratch<double>(2 * shares * padded);
  ForElements(context, shares, x.cols(),
              [rows, padded, shares, partial, terms] __device__(int64_t share, Chunk chunk) {
                double first[kLanes] = {};
                double second[kLanes] = {};
                for (int64_t row = share; row < rows; row += shares) {
                  const ChannelTerms found = terms(row, chunk);
                  for (int lane = 0; lane < kLanes; ++lane) {
                    first[lane] += found.first[lane];
                    second[lane] += double{found.first[lane]} * found.factor[lane];
                  }
                }
                for (int lane = 0; lane < kLanes; ++lane) {
                  partial[2 * share * padded + chunk.start() + lane] = first[lane];
                  partial[(2 * share + 1) * padded + chunk.start() + lane] = second[lane];
                }
              });
  ForTeams(context, x.cols(), Team::SizeFor(shares),
           [rows, padded, shares, partial, sums] __device__(Team team, int64_t c) {
             for (int which = 0; which < 2; ++which) {
               const double sum = team.Sum(0, shares, [&](int64_t share) {
                 return partial[(2 * share + which) * padded + c];
               });
               if (team.leads()) sums.Row<double>(op::kFirstSum + which)[c] = sum;
             }
             if (team.leads()) sums.Row<double>(op::kTermCount)[c] = static_cast<double>(rows);
           });
}

template <typename Op>
void RunChannels(const Context& context, int64_t channels, const Op& op) {
  ForItems(context, channels, [op] __device__(int64_t c) { op.RunChannel(c); });
}

__device__ inline Quad StandardizedChannels(const op::Normalization& norm, Chunk chunk,
                                            const float* x) {
  const Quad values = chunk.Load(x);
  const Quad means = chunk.Load(norm.moments.Row(0));
  const Quad encoded = chunk.Load(norm.moments.Row(1));
  return EachLane(
      [&](int i) { return Standardize(MakeStandardizer(means[i], encoded[i]), values[i]); });
}

__device__ inline Quad Rescaled(const op::Normalization& norm, Chunk chunk, Quad standardized) {
  return standardized * chunk.Load(norm.gain.Row(0)) + chunk.LoadOr(0, norm.bias);
}

void Run(Context& context, const op::SumChannels& op) {
  SumChannelTerms(context, op.x, op.sums, [op] __device__(int64_t row, Chunk chunk) {
    const Quad x = chunk.Load(op.x.Row(row));
    return ChannelTerms{x, x};
  });
}

void Run(Context& context, const op::ChannelMoments& op) {
  RunChannels(context, op.moments.cols(), op);
}
void Run(Context& context, const op::UpdateRunningMoments& op) {
  RunChannels(context, op.sums.cols(), op);
}
void Run(Context& context, const op::FoldBatchNorm& op) {
  RunChannels(context, op.folded.cols(), op);
}

void Run(Context& context, const op::BatchNorm& op) {
  ForElements(context, op.x, [op] __device__(int64_t row, Chunk chunk) {
    const Quad value =
        Rescaled(op.norm, chunk, StandardizedChannels(op.norm, chunk, op.x.Row(row)));
    chunk.Store(Activated(op.norm.activation, value), op.y.Row(row));
  });
}

void Run(Context& context, const op::SumBatchNormGradients& op) {
  SumChannelTerms(context, op.x, op.sums, [op] __device__(int64_t row, Chunk chunk) {
    const Activation activation = op.norm.activation;
    const Quad standardized = StandardizedChannels(op.norm, chunk, op.x.Row(row));
    Quad dy = chunk.Load(op.dy.Row(row));
    if (activation != Activation::kNone) {
      const Quad input = Rescaled(op.norm, chunk, standardized);
      dy = ActivationGradient(
          activation, SlopeNeedsInput(activation) ? input : Activated(activation, input), dy);
      chunk.Store(dy, op.dy.Row(row));
    }
    return ChannelTerms{dy, standardized};
  });
  ForItems(context, op.x.cols(), [op] __device__(int64_t c) { op.FinishChannel(c); });
}

void Run(Context& context, const op::BatchNormBackward& op) {
  const int64_t cols = op.x.cols();
  auto* means = context.Scratch<float>(2 * cols);
  ForItems(context, 2 * cols, [op, cols, means] __device__(int64_t i) {
    const op::ChannelSumRow sum = i < cols ? op::kFirstSum : op::kSecondSum;
    means[i] = op.sums ? static_cast<float>(op::MeanOfSum(op.sums, sum, i % cols)) : 0;
  });
  ForElements(context, op.x, [op, cols, means] __device__(int64_t row, Chunk chunk) {
    const Quad along =
        StandardizedChannels(op.norm, chunk, op.x.Row(row)) * chunk.Load(means + cols);
    const Quad encoded = chunk.Load(op.norm.moments.Row(1));
    const Quad slope =
        EachLane([&](int i) { return InverseStd(MakeStandardizer(0, encoded[i])); }) *
        chunk.Load(op.norm.gain.Row(0));
    chunk.Write((chunk.Load(op.dy.Row(row)) - chunk.Load(means) - along) * slope, op.dx, row);
  });
}

}  // namespace

std::unique_ptr<op::BatchNormKernels> MakeBatchNormKernels(Context& context) {
  return op::BatchNormKernels::Of([&](const auto& op) { Run(context, op); });
}

}  // namespace paddle_lite::gpu
