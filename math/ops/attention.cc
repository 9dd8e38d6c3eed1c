#include "math/ops/attention.h"

#include "math/ops/operand_check.h"

namespace paddle_lite::op {

void Attend::Check(Device device) const {
  const OperandCheck check("Attend", device);
  check.Holds("queries", queries);
  check.That(heads > 0 && queries.cols() > 0 && queries.cols() % heads == 0,
             "the number of heads should divide the number of columns");
  check.Is("keys", keys, keys.rows(), queries.cols());
  check.IsLike("values", values, keys);
  CheckSequences(check, sequences, queries, keys);
  check.IsLike("y", y, queries);
  check.Is("log_totals", log_totals, y.rows(), heads);
  check.IsAbsentOr("position_bias", position_bias, heads, 2 * max_offset() + 1);
}

void AttendBackward::Check(Device device) const {
  forward.Check(device);
  const OperandCheck check("AttendBackward", device);
  check.That(forward.sequences.history_rows == 0, "attention over a KV cache has no backward pass");
  check.IsLike("dy", dy, forward.y);
  check.IsLike("dqueries", dqueries, dy);
  check.IsLike("dkeys", dkeys, dy);
  check.IsLike("dvalues", dvalues, dy);
  check.IsAbsentOrLike("dposition_bias", dposition_bias, forward.position_bias);
}

}  // namespace paddle_lite::op
