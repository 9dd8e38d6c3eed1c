#include "math/ops/attention.h"

#include "math/ops/operand_check.h"

namespace paddle_lite::op {

namespace {

void CheckAttentionOperands(const OperandCheck& check, const Attend& op) {
  check.Holds("queries", op.queries);
  check.That(op.heads > 0 && op.queries.cols() > 0 && op.queries.cols() % op.heads == 0,
             "the number of heads should divide the number of columns");
  check.Holds("keys", op.keys);
  check.That(
      op.keys.cols() > 0 && op.keys.cols() % op.head_size() == 0 && op.heads % op.kv_heads() == 0,
      "the keys should consist of heads, whose number divides the number of query heads");
  CheckSequences(check, op.sequences, op.queries);
  check.That(op.keys.rows() == op.queries.rows(), "there should be a key for each query");
  check.IsLike("values", op.values, op.keys);
  check.IsLike("y", op.y, op.queries);
  check.IsAbsentOr("position_bias", op.position_bias, op.heads, 2 * op.max_offset() + 1);
  check.That(op.window == 0 || (op.window > 0 && op.causal), "a window needs causal attention");
}

}  // namespace

void Attend::Check(Device device) const {
  const OperandCheck check("Attend", device);
  CheckAttentionOperands(check, *this);
  CheckPages(check, sequences, {});
  check.Is("log_totals", log_totals, y.rows(), heads);
}

void AttendWithKvCache::Check(Device device) const {
  const OperandCheck check("AttendWithKvCache", device);
  CheckAttentionOperands(check, attend);
  check.That(attend.causal && pages.addresses, "it should be causal, and have pages");
  CheckPages(check, attend.sequences, pages);
}

void AttendBackward::Check(Device device) const {
  forward.Check(device);
  const OperandCheck check("AttendBackward", device);
  check.IsLike("dy", dy, forward.y);
  check.IsLike("dqueries", dqueries, dy);
  check.IsLike("dkeys", dkeys, forward.keys);
  check.IsLike("dvalues", dvalues, forward.values);
  check.IsAbsentOrLike("dposition_bias", dposition_bias, forward.position_bias);
}

}  // namespace paddle_lite::op
