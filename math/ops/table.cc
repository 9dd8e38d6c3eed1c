#include "math/ops/table.h"

#include "base/check.h"
#include "math/ops/operand_check.h"

namespace paddle_lite::op {
namespace {

void CheckBags(const OperandCheck& check, const Bags& bags, const Matrix& winners, int64_t cols) {
  check.Holds("ids", bags.ids, DType::kInt32);
  check.That(bags.ids.contiguous(), "ids should be contiguous");
  check.That(bags.ids.size() <= INT32_MAX, "a batch should have fewer than 2^31 ids");
  check.IsAbsentOr("offsets", bags.offsets, 1, bags.offsets.cols(), DType::kInt32);
  check.That(bags.pooling != Pooling::kNone || (bags.ids.cols() == 1 && !bags.offsets),
             "without pooling, each bag should be one id");
  if (bags.pooling == Pooling::kMax)
    check.Is("winners", winners, bags.count(), cols, DType::kInt32);
}

}  // namespace

void CheckSparseRows(const OperandCheck& check, const SparseRows& sparse, int64_t cols) {
  check.Is("count", sparse.count, 1, 1, DType::kInt32);
  check.Is("rows", sparse.rows, sparse.rows.rows(), 1, DType::kInt32);
  check.That(sparse.rows.contiguous(), "rows should be contiguous");
  check.Is("values", sparse.values, sparse.rows.rows(), cols);
}

void Lookup::Check(Device device) const {
  const OperandCheck check("Lookup", device);
  const bool is_narrow = table.dtype() == DType::kFloat16 || table.is_packed();
  check.Holds("table", table, is_narrow ? table.dtype() : DType::kFloat32);
  check.That(table.rows() <= INT32_MAX, "a table should have fewer than 2^31 rows");
  CheckBags(check, bags, winners, table.cols());
  check.Is("y", y, bags.count(), table.cols());
}

void LookupBackward::Check(Device device) const {
  const OperandCheck check("LookupBackward", device);
  CheckBags(check, bags, winners, dy.cols());
  check.Is("dy", dy, bags.count(), dy.cols());
  CheckSparseRows(check, dtable, dy.cols());
  check.That(dtable.rows.rows() >= bags.ids.size(), "dtable should have room for every id");
}

std::string DescribeLackOfRoom(int64_t needed, int64_t room) {
  return fmt::format("LookupBackward: dtable needs room for {} rows, has {}", needed, room);
}

void ScatterRows::Check(Device device) const {
  const OperandCheck check("ScatterRows", device);
  check.Holds("y", y);
  CheckSparseRows(check, x, y.cols());
}

}  // namespace paddle_lite::op
