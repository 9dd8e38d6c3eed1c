#include "math/ops/update.h"

#include "math/ops/operand_check.h"

namespace paddle_lite::op {
namespace {

void CheckTarget(const OperandCheck& check, const UpdateTarget& target) {
  check.Holds("value", target.value);
  if (target.sparse_gradient.values) {
    check.That(!target.gradient, "a target should have a dense or a sparse gradient, not both");
    CheckSparseRows(check, target.sparse_gradient, target.value.cols());
  } else {
    check.IsLike("gradient", target.gradient, target.value);
  }
  check.That(target.value.contiguous() && target.gradient.contiguous() &&
                 target.sparse_gradient.values.contiguous() && target.mean.contiguous() &&
                 target.square.contiguous(),
             "a target's matrices should be contiguous");
}

}  // namespace

void ClipByNorm::Check(Device device) const {
  const OperandCheck check("ClipByNorm", device);
  for (const UpdateTarget& target : targets) CheckTarget(check, target);
  check.Is("scale", scale, 1, 1);
  check.IsAbsentOr("squared_norm", squared_norm, 1, 1, DType::kFloat64);
}

void Update::Check(Device device) const {
  const OperandCheck check("Update", device);
  check.Is("rates", rates, 1, sizeof(StepRates) / sizeof(float));
  check.IsAbsentOr("gradient_scale", gradient_scale, 1, 1);
  check.IsAbsentOr("first_bad_step", first_bad_step, 1, 1, DType::kInt64);
  for (const UpdateTarget& target : targets) {
    CheckTarget(check, target);
    if (rule.keeps_mean()) check.IsLike("mean", target.mean, target.value);
    if (rule.keeps_square()) check.IsLike("square", target.square, target.value);
  }
}

}  // namespace paddle_lite::op
