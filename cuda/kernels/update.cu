// The CUDA kernels of math/ops/update.h.

#include <span>

#include "cuda/kernels/formulas.cuh"
#include "cuda/kernels/team.cuh"

namespace paddle_lite::gpu {
namespace {

// Several parameters that one launch updates together (a multi-tensor apply). Their gradients'
// chunks are numbered consecutively. It is passed as a kernel argument, which limits its size.
class TargetBatch {
 public:
  static constexpr size_t kMostTargets = 12;

  // Removes as many targets as fit from the front of `targets`.
  explicit TargetBatch(std::span<const UpdateTarget>& targets) {
    const size_t count = std::min(targets.size(), size_t{kMostTargets});
    for (size_t i = 0; i < count; ++i) {
      targets_[i] = targets[i];
      starts_[i] = chunks_;
      chunks_ += GradientOf(targets[i]).rows() * ChunksIn(targets[i].value.cols());
      ends_[i] = chunks_;
    }
    targets = targets.subspan(count);
  }

  __host__ __device__ int64_t chunks() const { return chunks_; }

  // Calls body(target, row, chunk, gradient), unless chunk `number` is in a sparse row not in use.
  template <typename Body>
  __device__ void Visit(int64_t number, const Body& body) const {
    int i = 0;
    while (number >= ends_[i]) ++i;
    const UpdateTarget& target = targets_[i];
    const int64_t cols = target.value.cols();
    const int64_t place = (number - starts_[i]) / ChunksIn(cols);
    const Chunk chunk((number - starts_[i]) % ChunksIn(cols), cols);
    const SparseRows& sparse = target.sparse_gradient;
    if (!target.gradient && place >= *sparse.count.Row<int32_t>(0)) return;
    body(target, target.gradient ? place : *sparse.rows.Row<int32_t>(place), chunk,
         chunk.Load(GradientOf(target).Row(place)));
  }

 private:
  __host__ __device__ static const Matrix& GradientOf(const UpdateTarget& target) {
    return target.gradient ? target.gradient : target.sparse_gradient.values;
  }

  UpdateTarget targets_[kMostTargets];
  int64_t starts_[kMostTargets] = {};
  int64_t ends_[kMostTargets] = {};
  int64_t chunks_ = 0;
};

__device__ void UpdateChunk(const UpdateRule& rule, const StepRates& rates,
                            const UpdateTarget& target, int64_t row, Chunk chunk, Quad gradient) {
  Quad value = chunk.Load(target.value.Row(row));
  Quad mean = rule.keeps_mean() ? chunk.Load(target.mean.Row(row)) : Quad(0);
  Quad square = rule.keeps_square() ? chunk.Load(target.square.Row(row)) : Quad(0);
  WithUpdateKind(rule.kind, [&](auto kind) {
    for (int lane = 0; lane < kLanes; ++lane) {
      const WeightState after = Updated<decltype(kind)::value>(
          rule, rates, {value[lane], mean[lane], square[lane]}, gradient[lane]);
      value[lane] = after.value;
      mean[lane] = after.mean;
      square[lane] = after.square;
    }
  });
  chunk.Store(value, target.value.Row(row));
  if (rule.keeps_mean()) chunk.Store(mean, target.mean.Row(row));
  if (rule.keeps_square()) chunk.Store(square, target.square.Row(row));
}

// Writes `parts` partial sums of the squares of these parameters' gradients.
void SumSquaresInParts(const Context& context, const TargetBatch& batch, int64_t parts,
                       double* sums) {
  ForTeams(context, parts, kBlockThreads, [batch, parts, sums] __device__(Team team, int64_t part) {
    const int64_t begin = batch.chunks() * part / parts;
    const double sum = team.Sum(begin, batch.chunks() * (part + 1) / parts, [&](int64_t number) {
      double squares = 0;
      batch.Visit(number, [&](const UpdateTarget&, int64_t, Chunk, Quad gradient) {
        squares = SumOfSquares(gradient);
      });
      return squares;
    });
    if (team.leads()) sums[part] = sum;
  });
}

void Run(Context& context, const op::ClipByNorm& op) {
  constexpr int64_t kMostParts = 1024;  // Per launch.
  auto* sums = context.Scratch<double>(
      kMostParts * DivideRoundingUp(std::ssize(op.targets), TargetBatch::kMostTargets));
  int64_t count = 0;
  for (std::span<const UpdateTarget> left = op.targets; !left.empty();) {
    const TargetBatch batch(left);
    const int64_t parts = std::min(kMostParts, DivideRoundingUp(batch.chunks(), kBlockThreads));
    SumSquaresInParts(context, batch, parts, sums + count);
    count += parts;
  }
  ForTeams(context, 1, Team::SizeFor(count), [op, sums, count] __device__(Team team, int64_t) {
    const double total = team.Sum(0, count, [&](int64_t part) { return sums[part]; });
    if (!team.leads()) return;
    *op.scale.Row(0) = op.ScaleFor(total);
    if (op.squared_norm) *op.squared_norm.Row<double>(0) = total;
  });
}

void Run(Context& context, const op::Update& op) {
  const FaultRecord* fault = context.faults().record();
  for (std::span<const UpdateTarget> left = op.targets; !left.empty();) {
    const TargetBatch batch(left);
    ForItems(context, batch.chunks(), [op, batch, fault] __device__(int64_t number) {
      // Nothing is updated after a fault, because the CPU would have thrown before this point.
      if (fault->owner != kNoFault) return;
      if (op.first_bad_step && *op.first_bad_step.Row<int64_t>(0) != op::kNoStep) return;
      const float scale = op.gradient_scale ? *op.gradient_scale.Row(0) : 1;
      const StepRates rates = *op.rates.Row<StepRates>(0);
      batch.Visit(number, [&](const UpdateTarget& target, int64_t row, Chunk chunk, Quad gradient) {
        // A row outside the table comes from a bad id that the host has already
        // reported.
        if (row == target.padding_row || row >= target.value.rows()) return;
        UpdateChunk(op.rule, rates.ScaledBy(target.rate_scale), target, row, chunk,
                    gradient * scale);
      });
    });
  }
}

}  // namespace

std::unique_ptr<op::UpdateKernels> MakeUpdateKernels(Context& context) {
  return op::UpdateKernels::Of([&](const auto& op) { Run(context, op); });
}

}  // namespace paddle_lite::gpu
