#include "math/ops/attention.h"

#include "math/ops/operand_check.h"

namespace paddle_lite::op {

void Attend::Check(Device device) const {
  const OperandCheck check("Attend", device);
  check.Holds("queries", queries);
  check.That(heads > 0 && queries.cols() > 0 && queries.cols() % heads == 0,
             "each head should have an equal share of the columns");
  check.Is("keys", keys, keys.rows(), queries.cols());
  check.IsLike("values", values, keys);
  CheckSequences(check, sequences, queries, keys);
  check.IsLike("y", y, queries);
  check.Is("log_totals", log_totals, y.rows(), heads);
}

void AttendBackward::Check(Device device) const {
  forward.Check(device);
  const OperandCheck check("AttendBackward", device);
  check.That(forward.sequences.history_rows == 0, "there is no gradient of a history");
  check.IsLike("dy", dy, forward.y);
  check.IsLike("dqueries", dqueries, dy);
  check.IsLike("dkeys", dkeys, dy);
  check.IsLike("dvalues", dvalues, dy);
}

}  // namespace paddle_lite::op
