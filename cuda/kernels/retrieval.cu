// The CUDA kernels of math/ops/retrieval.h.

#include "cuda/kernels/formulas.cuh"
#include "cuda/kernels/team.cuh"

namespace paddle_lite::gpu {
namespace {

__device__ void TripletOfRow(const op::TripletLoss& op, Team team, int64_t row) {
  const int64_t cols = op.anchors.cols();
  const auto gap = [&](const Matrix& others, Chunk chunk) {
    return chunk.Load(op.anchors.Row(row)) - chunk.Load(others.Row(row)) +
           Quad(op::TripletLoss::kOffset);
  };
  const auto distance = [&](const Matrix& others) {
    const auto scaled_by = [&](float scale) {
      const float squares = team.SumRow(cols, [&](Chunk chunk) {
        const Quad scaled = gap(others, chunk) * scale;
        return scaled * scaled;
      });
      return sqrtf(squares) / scale;
    };
    const float plain = scaled_by(1);
    return plain == INFINITY ? scaled_by(kSafeToSquareScale) : plain;
  };
  const float near = distance(op.positives);
  const op::TripletLoss::Terms terms = op.TermsOf(near, distance(op.negatives));
  if (team.leads()) *op.losses.Row(row) = terms.loss;
  if (!op.slopes) return;

  float* slopes = op.slopes.Row(row);
  team.ForChunks(cols, [&](Chunk chunk) {
    const Quad pull = gap(op.positives, chunk) * terms.pull;
    const Quad push = gap(op.negatives, chunk) * terms.push;
    chunk.Store(pull - push, slopes);
    chunk.Store(pull * -1.0F, slopes + cols);
    chunk.Store(push, slopes + 2 * cols);
  });
}

void Run(Context& context, const op::DrawCandidates& op) {
  ForItems(context, op.candidates.rows(), [op] __device__(int64_t row) { op.ApplyTo(row); });
}

void Run(Context& context, const op::AdjustCandidates& op) {
  const int64_t cols = op.logits.cols();
  auto* shifts = context.Scratch<float>(cols);
  ForItems(context, cols, [op, shifts] __device__(int64_t col) {
    shifts[col] = op.ShiftOf(col);
    if (col < op.labels.rows())
      *op.labels.Row<int32_t>(col) = static_cast<int32_t>(op.first_row + col);
  });
  ForElements(context, op.logits, [op, shifts, cols] __device__(int64_t row, Chunk chunk) {
    const auto* ids = op.ids.Row<int32_t>(0);
    const int64_t own = op.first_row + row;
    const Quad logits = chunk.Load(op.logits.Row(row)) * op.scale + chunk.Load(shifts);
    chunk.Store(EachLane([&](int lane) {
                  const int64_t col = chunk.start() + lane;
                  const bool repeats =
                      op.mask_repeats && col < cols && col != own && ids[col] == ids[own];
                  return repeats ? op::kMaskedLogit : logits[lane];
                }),
                op.logits.Row(row));
  });
}

// The thread of an id's first occurrence counts all its occurrences, so no two threads write the
// same count.
void Run(Context& context, const op::CountIds& op) {
  const int64_t rows = op.ids.rows();
  ForTeams(context, rows, Team::SizeFor(rows), [op, rows] __device__(Team team, int64_t row) {
    const int32_t id = *op.ids.Row<int32_t>(row);
    const auto matches = [&](int64_t other) { return *op.ids.Row<int32_t>(other) == id ? 1 : 0; };
    const int before = team.Sum(0, row, matches);
    const int from_here = team.Sum(row, rows, matches);
    if (!team.leads()) return;
    float* counts = op.counts.Row(0);
    if (before == 0 && op.range.Contains(id))
      counts[id - op.range.first] += static_cast<float>(from_here);
    if (row == 0) counts[op.range.count] += static_cast<float>(rows);
  });
}

void Run(Context& context, const op::TripletLoss& op) {
  ForRows(context, op.anchors,
          [op] __device__(Team team, int64_t row) { TripletOfRow(op, team, row); });
}

}  // namespace

std::unique_ptr<op::RetrievalKernels> MakeRetrievalKernels(Context& context) {
  return op::RetrievalKernels::Of([&](const auto& op) { Run(context, op); });
}

}  // namespace paddle_lite::gpu
