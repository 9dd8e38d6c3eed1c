#include "math/ops/recurrent.h"

#include "math/ops/operand_check.h"

namespace paddle_lite::op {
namespace {

void CheckRecurrence(const OperandCheck& check, const Recurrence& recurrence, const Matrix& steps) {
  const int64_t size = recurrence.size();
  const int64_t width = GateCount(recurrence.cell) * size;
  CheckSequences(check, recurrence.sequences, steps);
  check.Is("weight", recurrence.weight, width, size);
  check.Is("gates", recurrence.gates, steps.rows(), width);
  check.IsAbsentOr("previous", recurrence.previous, steps.rows(), size);
  if (recurrence.previous) check.Is("memory", recurrence.memory, steps.rows(), size);
}

}  // namespace

void Recur::Check(Device device) const {
  const OperandCheck check("Recur", device);
  check.Is("y", y, y.rows(), recurrence.size());
  CheckRecurrence(check, recurrence, y);
  check.IsAbsentOr("bias", bias, 1, recurrence.gates.cols());
  check.IsAbsentOr("state", state, recurrence.sequences.count(), 2 * recurrence.size());
}

void RecurBackward::Check(Device device) const {
  const OperandCheck check("RecurBackward", device);
  check.Is("dy", dy, dy.rows(), recurrence.size());
  CheckRecurrence(check, recurrence, dy);
  check.IsLike("previous", recurrence.previous, dy);
  if (recurrence.cell == Cell::kGru) check.IsLike("dproduct", dproduct, recurrence.gates);
}

}  // namespace paddle_lite::op
