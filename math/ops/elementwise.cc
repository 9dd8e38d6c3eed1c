#include "math/ops/elementwise.h"

#include "math/ops/operand_check.h"

namespace paddle_lite::op {
namespace {

void CheckMembers(const OperandCheck& check, const MemberTurns& turns, const Matrix& x,
                  const Matrix& scales) {
  check.Is("step", turns.step, 1, 1, DType::kInt64);
  check.Holds("x", x);
  check.Is("scales", scales, scales.rows(), x.cols());
  check.That(scales.rows() > 0, "there should be at least one member");
}

}  // namespace

void Fill::Check(Device device) const { OperandCheck("Fill", device).Holds("y", y); }

void Copy::Check(Device device) const {
  const OperandCheck check("Copy", device);
  check.Holds("x", x);
  check.IsLike("y", y, x);
}

void Add::Check(Device device) const {
  const OperandCheck check("Add", device);
  check.Holds("a", a);
  check.IsLike("b", b, a);
  check.IsLike("y", y, a);
}

void Multiply::Check(Device device) const {
  const OperandCheck check("Multiply", device);
  check.Holds("a", a);
  check.Is("b", b, b.rows() == 1 ? 1 : a.rows(), b.cols() == 1 ? 1 : a.cols());
  check.IsLike("y", y, a);
}

void Activate::Check(Device device) const {
  const OperandCheck check("Activate", device);
  check.Holds("x", x);
  check.IsLike("y", y, x);
}

void ActivateBackward::Check(Device device) const {
  const OperandCheck check("ActivateBackward", device);
  check.Holds("dy", dy);
  check.IsLike("kept", kept, dy);
  check.IsLike("dx", dx, dy);
}

void ScaleByMember::Check(Device device) const {
  const OperandCheck check("ScaleByMember", device);
  CheckMembers(check, turns, x, scales);
  check.IsLike("y", y, x);
}

void ScaleByMemberBackward::Check(Device device) const {
  const OperandCheck check("ScaleByMemberBackward", device);
  CheckMembers(check, turns, x, dscales);
  check.IsLike("dy", dy, x);
}

}  // namespace paddle_lite::op
