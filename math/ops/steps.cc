#include "math/ops/steps.h"

#include "math/ops/operand_check.h"

namespace paddle_lite::op {

void AddPositions::Check(Device device) const {
  const OperandCheck check("AddPositions", device);
  check.Holds("x", x);
  CheckSequences(check, sequences, x);
  check.Is("table", table, table.rows(), x.cols());
  check.That(sequences.past >= 0 && sequences.LongestWithPast() <= table.rows(),
             "the table should have a row for each position");
  check.IsLike("y", y, x);
}

void Rotate::Check(Device device) const {
  const OperandCheck check("Rotate", device);
  check.Holds("x", x);
  CheckSequences(check, sequences, x);
  check.Is("frequencies", frequencies, 1, frequencies.cols());
  check.That(frequencies.cols() > 0 && x.cols() % (2 * frequencies.cols()) == 0,
             "x should consist of heads that have two columns for each frequency");
  check.IsLike("y", y, x);
}

void SumByPosition::Check(Device device) const {
  const OperandCheck check("SumByPosition", device);
  check.Holds("x", x);
  CheckSequences(check, sequences, x);
  check.Is("y", y, y.rows(), x.cols());
}

void PoolSteps::Check(Device device) const {
  const OperandCheck check("PoolSteps", device);
  check.Holds("x", x);
  CheckSequences(check, sequences, x);
  check.That(skip >= 0, "skip should be at least 0");
  check.Is("y", y, sequences.count(), x.cols());
  if (pooling == StepPooling::kMax) check.Is("winners", winners, y.rows(), y.cols(), DType::kInt32);
}

void PoolStepsBackward::Check(Device device) const {
  const OperandCheck check("PoolStepsBackward", device);
  check.Holds("dx", dx);
  CheckSequences(check, sequences, dx);
  check.Is("dy", dy, sequences.count(), dx.cols());
  if (pooling == StepPooling::kMax)
    check.Is("winners", winners, dy.rows(), dy.cols(), DType::kInt32);
}

void UnfoldSteps::Check(Device device) const {
  const OperandCheck check("UnfoldSteps", device);
  check.Holds("x", x);
  CheckSequences(check, sequences, x);
  CheckPages(check, sequences, pages);
  check.Is("y", y, x.rows(), x.cols() * taps.count);
}

void FoldSteps::Check(Device device) const {
  const OperandCheck check("FoldSteps", device);
  check.Holds("dx", dx);
  CheckSequences(check, sequences, dx);
  check.Is("dy", dy, dx.rows(), dx.cols() * taps.count);
}

}  // namespace paddle_lite::op
