// Embedding lookups (PyTorch's Embedding and EmbeddingBag) and their sparse gradients.
#pragma once

#include <cstdint>
#include <string>

#include "math/matrix.h"
#include "math/ops/operation.h"

namespace paddle_lite {

inline constexpr int32_t kNoRow = -1;

// The sparse gradient of an embedding table: distinct rows, in no particular order. The count is
// stored in a matrix because it is computed on the device.
struct SparseRows {
  Matrix count;   // 1 x 1 int32: how many rows of `rows` and `values` are in use.
  Matrix rows;    // One column of int32: the index of each row in the table, from 0.
  Matrix values;  // The gradient of each of those rows.

  void Check(const op::OperandCheck& check, int64_t cols) const {
    check.Is("count", count, 1, 1, DType::kInt32);
    check.Is("rows", rows, rows.rows(), 1, DType::kInt32);
    check.That(rows.contiguous(), "rows should be contiguous");
    check.Is("values", values, rows.rows(), cols);
  }
};

enum class Pooling : uint8_t { kNone, kSum, kMean, kMax };

// Ids grouped into bags, as in PyTorch's EmbeddingBag. Each bag gives one row of the output.
struct Bags {
  Matrix ids;  // Contiguous int32. One column for Pooling::kNone.
  // Optional; one row of int32. Bag i is the rows offsets[i] to offsets[i + 1] of `ids`, and the
  // bags cover them all. Without it, each row of `ids` is a bag.
  Matrix offsets;
  int32_t first_id = 0;  // The id of the table's row 0.
  // PyTorch's padding_idx. Pooling skips this row, and it gets no gradient. Without pooling it is
  // read like any other row.
  int32_t padding_row = kNoRow;
  Pooling pooling = Pooling::kNone;

  PADDLE_LITE_HOST_DEVICE int64_t count() const {
    return offsets ? offsets.cols() - 1 : ids.rows();
  }

  // The position of a bag's first id among all the ids. A bag ends where the next one starts.
  PADDLE_LITE_HOST_DEVICE int64_t Start(int64_t bag) const {
    return (offsets ? offsets.Row<int32_t>(0)[bag] : bag) * ids.cols();
  }

  // The table row that the id at `position` stands for.
  PADDLE_LITE_HOST_DEVICE int64_t TableRow(int64_t position) const {
    return int64_t{ids.Row<int32_t>(0)[position]} - first_id;
  }

  void Check(const op::OperandCheck& check, const Matrix& winners, int64_t cols) const {
    check.Holds("ids", ids, DType::kInt32);
    check.That(ids.contiguous(), "ids should be contiguous");
    check.That(ids.size() <= INT32_MAX, "a batch should have fewer than 2^31 ids");
    check.IsAbsentOr("offsets", offsets, 1, offsets.cols(), DType::kInt32);
    check.That(pooling != Pooling::kNone || (ids.cols() == 1 && !offsets),
               "without pooling, each bag should be one id");
    if (pooling == Pooling::kMax) check.Is("winners", winners, count(), cols, DType::kInt32);
  }
};

namespace op {

// Looks up and pools each bag. An empty bag gives zeros. Throws, naming the bag's row, if an id is
// outside the table.
struct Lookup {
  Matrix table;  // float32, float16 or packed.
  Bags bags;
  Matrix y;
  // For Pooling::kMax only; int32, shaped like y. The argmax: the position, among all the ids, of
  // the first id that gives each maximum, or kNoRow for an empty bag.
  Matrix winners;

  void Check(const OperandCheck& check) const {
    const bool is_narrow = table.dtype() == DType::kFloat16 || table.is_packed();
    check.Holds("table", table, is_narrow ? table.dtype() : DType::kFloat32);
    check.That(table.rows() <= INT32_MAX, "a table should have fewer than 2^31 rows");
    bags.Check(check, winners, table.cols());
    check.Is("y", y, bags.count(), table.cols());
  }
};

// Sums each row's gradient in the order of the ids, so the result is deterministic. A GPU first
// sums a frequent id's gradients in fixed segments. The ids must be ones that Lookup accepted.
struct LookupBackward {
  Bags bags;
  Matrix winners;
  Matrix dy;
  SparseRows dtable;  // Needs one free row per id, beyond the rows in use if `mode` is kAdd.
  WriteMode mode = WriteMode::kOverwrite;

  void Check(const OperandCheck& check) const {
    bags.Check(check, winners, dy.cols());
    check.Is("dy", dy, bags.count(), dy.cols());
    dtable.Check(check, dy.cols());
    check.That(dtable.rows.rows() >= bags.ids.size(), "dtable should have room for every id");
  }
};

// The error message for when LookupBackward adds to a gradient that has too few free rows.
inline std::string DescribeLackOfRoom(int64_t needed, int64_t room) {
  return "LookupBackward: dtable needs room for " + std::to_string(needed) + " rows, has " +
         std::to_string(room);
}

// Writes a sparse gradient into a dense one. Overwriting sets all other rows to zero.
struct ScatterRows {
  SparseRows x;
  Destination y;

  void Check(const OperandCheck& check) const {
    check.Holds("y", y);
    x.Check(check, y.cols());
  }
};

using TableKernels = KernelFamily<Lookup, LookupBackward, ScatterRows>;

}  // namespace op
}  // namespace paddle_lite
