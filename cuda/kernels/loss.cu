// The CUDA kernels of math/ops/loss.h.

#include "cuda/kernels/formulas.cuh"
#include "cuda/kernels/report.cuh"
#include "cuda/kernels/team.cuh"

namespace paddle_lite::gpu {
namespace {

// Returns the row's class. An out-of-range label is reported, and class 0 is used instead.
__device__ int64_t ClassOfRow(const op::SoftmaxCrossEntropy& op, const FaultSite& site, Team team,
                              int64_t row) {
  const int32_t id = *op.labels.Row<int32_t>(row);
  if (site.origin.range.Contains(id)) return int64_t{id} - op.first_id;
  if (team.leads()) Report(site, row, row, id);
  return 0;
}

// The loss is the sum of -target[c] log p[c], and its gradient is p[c] sum(target) - target[c].
__device__ void CrossEntropyOfRow(const op::SoftmaxCrossEntropy& op, Team team, int64_t row,
                                  int64_t label) {
  const int64_t classes = op.logits.cols();
  const float* x = op.logits.Row(row);
  const float largest = team.Largest(x, classes);
  const auto exponentials = [&](Chunk chunk) { return Exp(chunk.Load(x) - largest); };
  const float total = team.SumRow(classes, exponentials);
  // This is the logsumexp of x - largest.
  const float logsumexp = logf(total);

  const float label_weight = op.class_weights ? op.class_weights.Row(0)[label] : 1;
  const float on_label = (1 - op.label_smoothing) * label_weight;
  const float spread = op.label_smoothing / static_cast<float>(classes);
  const auto on_each = [&](Chunk chunk) { return spread * chunk.LoadOr(1, op.class_weights); };
  float loss = on_label * (largest - x[label] + logsumexp);
  float target_sum = on_label;
  if (spread > 0) {
    target_sum += team.SumRow(classes, on_each);
    loss += team.SumRow(classes, [&](Chunk chunk) {
      return on_each(chunk) * (largest - chunk.Load(x) + logsumexp);
    });
  }
  if (team.leads()) {
    *op.losses.Row(row) = loss;
    if (op.row_weights) *op.row_weights.Row(row) = label_weight;
  }
  if (!op.slopes) return;

  const float scale = target_sum / total;
  team.ForChunks(classes, [&](Chunk chunk) {
    const Quad at_label =
        EachLane([&](int lane) { return chunk.start() + lane == label ? on_label : 0.0F; });
    chunk.Store(exponentials(chunk) * scale - on_each(chunk) - at_label, op.slopes.Row(row));
  });
}

__device__ void IgnoreRow(const op::SoftmaxCrossEntropy& op, Team team, int64_t row) {
  if (team.leads()) {
    *op.losses.Row(row) = 0;
    if (op.row_weights) *op.row_weights.Row(row) = 0;
  }
  if (!op.slopes) return;
  team.ForChunks(op.logits.cols(), [&](Chunk chunk) { chunk.Store(0.0F, op.slopes.Row(row)); });
}

void Run(Context& context, const op::SoftmaxCrossEntropy& op) {
  const FaultSite site = context.faults().NewSite(
      FaultKind::kBadId, {op.first_id, static_cast<int32_t>(op.logits.cols())});
  ForRows(context, op.logits, [op, site] __device__(Team team, int64_t row) {
    if (*op.labels.Row<int32_t>(row) == kIgnoredId && !site.origin.range.Contains(kIgnoredId))
      return IgnoreRow(op, team, row);
    CrossEntropyOfRow(op, team, row, ClassOfRow(op, site, team, row));
  });
}

void Run(Context& context, const op::PairLoss& op) {
  ForRows(context, op.x, [op] __device__(Team team, int64_t row) {
    const float share = 1 / static_cast<float>(op.x.cols());
    const float loss = team.MeanOfRow(op.x.cols(), [&](Chunk chunk) {
      const Quad x = chunk.Load(op.x.Row(row));
      const Quad targets = chunk.Load(op.targets.Row(row));
      const Quad settings = chunk.LoadOr(0, op.settings);
      Quad slopes;
      const Quad losses = EachLane([&](int lane) {
        const LossAndSlope pair = LossOfPair(op.kind, x[lane], targets[lane], settings[lane]);
        slopes[lane] = pair.slope * share;
        return pair.loss;
      });
      if (op.slopes) chunk.Store(slopes, op.slopes.Row(row));
      return losses;
    });
    if (team.leads()) *op.losses.Row(row) = loss;
  });
}

void Run(Context& context, const op::SumLosses& op) {
  const int64_t rows = op.losses.rows();
  ForTeams(context, 2, Team::SizeFor(rows), [op, rows] __device__(Team team, int64_t which) {
    const Matrix terms = which == 0 ? op.losses : op.row_weights;
    const double total =
        team.Sum(0, rows, [&](int64_t row) -> double { return terms ? *terms.Row(row) : 1; });
    if (team.leads()) op.totals.Row<double>(0)[which] = total;
  });
}

void Run(Context& context, const op::TallyLoss& op) {
  ForItems(context, 1, [op] __device__(int64_t) { op.Apply(); });
}

void Run(Context& context, const op::LossBackward& op) {
  ForElements(context, op.slopes, [op] __device__(int64_t row, Chunk chunk) {
    const auto weight = static_cast<float>(op.totals.Row<double>(0)[1]);
    chunk.Write(chunk.Load(op.slopes.Row(row)) * (weight == 0 ? 0 : op.factor / weight), op.dx,
                row);
  });
}

}  // namespace

std::unique_ptr<op::LossKernels> MakeLossKernels(Context& context) {
  return op::LossKernels::Of([&](const auto& op) { Run(context, op); });
}

}  // namespace paddle_lite::gpu
