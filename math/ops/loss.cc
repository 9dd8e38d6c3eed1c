#include "math/ops/loss.h"

#include "math/ops/operand_check.h"

namespace paddle_lite::op {

void SoftmaxCrossEntropy::Check(Device device) const {
  const OperandCheck check("SoftmaxCrossEntropy", device);
  check.Holds("logits", logits);
  check.That(logits.cols() > 0 && logits.cols() <= INT32_MAX,
             "there should be 1 to 2^31 - 1 classes");
  check.Is("labels", labels, logits.rows(), 1, DType::kInt32);
  check.IsAbsentOr("class_weights", class_weights, 1, logits.cols());
  check.Is("losses", losses, logits.rows(), 1);
  check.IsAbsentOrLike("row_weights", row_weights, losses);
  check.IsAbsentOrLike("slopes", slopes, logits);
}

void PairLoss::Check(Device device) const {
  const OperandCheck check("PairLoss", device);
  check.Holds("x", x);
  check.That(x.cols() > 0, "a row should not be empty");
  check.IsLike("targets", targets, x);
  check.Is("losses", losses, x.rows(), 1);
  check.IsAbsentOrLike("slopes", slopes, x);
  if (settings || kind == PairLossKind::kHuber || kind == PairLossKind::kQuantile)
    check.Is("settings", settings, 1, x.cols());
}

void SumLosses::Check(Device device) const {
  const OperandCheck check("SumLosses", device);
  check.Is("losses", losses, losses.rows(), 1);
  check.IsAbsentOrLike("row_weights", row_weights, losses);
  check.Is("totals", totals, 1, 2, DType::kFloat64);
}

void TallyLoss::Check(Device device) const {
  const OperandCheck check("TallyLoss", device);
  check.Is("totals", totals, 1, 2, DType::kFloat64);
  check.IsLike("running", running, totals);
  check.Is("step", step, 1, 1, DType::kInt64);
  check.IsLike("first_bad_step", first_bad_step, step);
}

void LossBackward::Check(Device device) const {
  const OperandCheck check("LossBackward", device);
  check.Holds("slopes", slopes);
  check.Is("totals", totals, 1, 2, DType::kFloat64);
  check.IsLike("dx", dx, slopes);
}

}  // namespace paddle_lite::op
