// The CPU kernels of math/ops/retrieval.h.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "math/cpu/retrieval.cc"
#include <hwy/foreach_target.h>

#include "math/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace paddle_lite::cpu::HWY_NAMESPACE {
namespace {

void TripletRow(const op::TripletLoss& op, int64_t row) {
  const int64_t cols = op.anchors.cols();
  const auto gap = [&](const Matrix& others, auto chunk) HWY_ATTR {
    return chunk.Load(op.anchors.Row(row)) - chunk.Load(others.Row(row)) + op::TripletLoss::kOffset;
  };
  const auto distance = [&](const Matrix& others) HWY_ATTR {
    const auto scaled_by = [&](float scale) HWY_ATTR {
      const double squares = Sum(cols, [&](auto chunk) HWY_ATTR {
        const Real scaled = gap(others, chunk) * scale;
        return scaled * scaled;
      });
      return static_cast<float>(std::sqrt(squares) / scale);
    };
    const float plain = scaled_by(1);
    return std::isinf(plain) ? scaled_by(kSafeToSquareScale) : plain;
  };
  const op::TripletLoss::Terms terms = op.TermsOf(distance(op.positives), distance(op.negatives));
  *op.losses.Row(row) = terms.loss;
  if (!op.slopes) return;

  ForChunks(cols, [&, slopes = op.slopes.Row(row)](auto chunk) HWY_ATTR {
    const Real pull = gap(op.positives, chunk) * terms.pull;
    const Real push = gap(op.negatives, chunk) * terms.push;
    chunk.Store(pull - push, slopes);
    chunk.Store(-pull, slopes + cols);
    chunk.Store(push, slopes + 2 * cols);
  });
}

void Run(Context& /*context*/, const op::DrawCandidates& op) {
  for (int64_t row = 0; row < op.candidates.rows(); ++row) op.ApplyTo(row);
}

void Run(Context& context, const op::AdjustCandidates& op) {
  const int64_t cols = op.logits.cols();
  auto* shifts = context.scratch().Get<float>(cols);
  for (int64_t col = 0; col < cols; ++col) shifts[col] = op.ShiftOf(col);
  ForRows(context, op.logits, 2, [op, cols, shifts](int64_t row) HWY_ATTR {
    float* logits = op.logits.Row(row);
    const int64_t own = op.first_row + row;
    *op.labels.Row<int32_t>(row) = static_cast<int32_t>(own);
    ForChunks(cols, [&](auto chunk) HWY_ATTR {
      chunk.Store(MulAdd(chunk.Load(logits), op.scale, chunk.Load(shifts)), logits);
    });
    if (!op.mask_repeats) return;
    const auto* ids = op.ids.Row<int32_t>(0);
    const int32_t own_id = ids[own];
    const float own_logit = logits[own];
    for (int64_t col = 0; col < cols; ++col)
      logits[col] = ids[col] == own_id ? op::kMaskedLogit : logits[col];
    logits[own] = own_logit;
  });
}

void Run(Context& /*context*/, const op::CountIds& op) {
  float* counts = op.counts.Row(0);
  for (int64_t row = 0; row < op.ids.rows(); ++row) {
    if (const int32_t id = *op.ids.Row<int32_t>(row); op.range.Contains(id))
      counts[id - op.range.first] += 1;
  }
  counts[op.range.count] += static_cast<float>(op.ids.rows());
}

void Run(Context& context, const op::TripletLoss& op) {
  ForRows(context, op.anchors, 8, [op](int64_t row) HWY_ATTR { TripletRow(op, row); });
}

std::unique_ptr<op::RetrievalKernels> NewRetrievalKernels(Context& context) {
  return op::RetrievalKernels::Of([&](const auto& op) { Run(context, op); });
}

}  // namespace
}  // namespace paddle_lite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
PADDLE_LITE_EXPORT_KERNELS(Retrieval)
#endif
