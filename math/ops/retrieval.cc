#include "math/ops/retrieval.h"

#include "math/ops/operand_check.h"

namespace paddle_lite::op {

void DrawCandidates::Check(Device device) const {
  const OperandCheck check("DrawCandidates", device);
  check.Is("step", random.step, 1, 1, DType::kInt64);
  check.Is("labels", labels, labels.rows(), 1, DType::kInt32);
  check.Is("candidates", candidates, candidates.rows(), 1, DType::kInt32);
  check.That(range.count > 0 && candidates.rows() >= labels.rows(),
             "the id range should not be empty, and candidates should have a row for each label");
}

void AdjustCandidates::Check(Device device) const {
  const OperandCheck check("AdjustCandidates", device);
  check.Holds("logits", logits);
  check.That(first_row >= 0 && first_row <= other_rows, "first_row should be from 0 to other_rows");
  check.That(logits.cols() >= logits.rows() + other_rows,
             "logits should have a column for each row of the whole batch");
  check.IsAbsentOr("bias", bias, 1, logits.cols());
  if (ids || mask_repeats || counts) check.Is("ids", ids, logits.cols(), 1, DType::kInt32);
  check.That(ids.contiguous(), "ids should be contiguous");
  check.IsAbsentOr("counts", counts, 1, int64_t{range.count} + 1);
  check.Is("labels", labels, logits.rows(), 1, DType::kInt32);
}

void CountIds::Check(Device device) const {
  const OperandCheck check("CountIds", device);
  check.Is("ids", ids, ids.rows(), 1, DType::kInt32);
  check.Is("counts", counts, 1, int64_t{range.count} + 1);
}

void TripletLoss::Check(Device device) const {
  const OperandCheck check("TripletLoss", device);
  check.Holds("anchors", anchors);
  check.IsLike("positives", positives, anchors);
  check.IsLike("negatives", negatives, anchors);
  check.Is("losses", losses, anchors.rows(), 1);
  check.IsAbsentOr("slopes", slopes, anchors.rows(), 3 * anchors.cols());
}

}  // namespace paddle_lite::op
