// Embedding lookups (PyTorch's Embedding and EmbeddingBag) and their sparse gradients.
#pragma once

#include <cstdint>
#include <string>

#include "math/kernel.h"
#include "math/matrix.h"

namespace paddle_lite {

inline constexpr int32_t kNoRow = -1;

// The sparse gradient of an embedding table: distinct rows, in no particular order. The count is
// stored in a matrix because it is computed on the device.
struct SparseRows {
  Matrix count;   // 1 x 1 int32: how many rows of `rows` and `values` are in use.
  Matrix rows;    // One column of int32: the index of each row in the table, from 0.
  Matrix values;  // The gradient of each of those rows.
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

  void Check(Device device) const;
};

// Sums each row's gradient in the order of the ids, so the result is deterministic. A GPU first
// sums a frequent id's gradients in fixed segments. The ids must be ones that Lookup accepted.
struct LookupBackward {
  Bags bags;
  Matrix winners;
  Matrix dy;
  SparseRows dtable;  // Needs one free row per id, beyond the rows in use if `mode` is kAdd.
  WriteMode mode = WriteMode::kOverwrite;

  void Check(Device device) const;
};

// The error message for when LookupBackward adds to a gradient that has too few free rows.
std::string DescribeLackOfRoom(int64_t needed, int64_t room);

// Writes a sparse gradient into a dense one. Overwriting sets all other rows to zero.
struct ScatterRows {
  SparseRows x;
  Destination y;

  void Check(Device device) const;
};

using TableKernels = KernelFamily<Lookup, LookupBackward, ScatterRows>;

class OperandCheck;
void CheckSparseRows(const OperandCheck& check, const SparseRows& sparse, int64_t cols);

}  // namespace op
}  // namespace paddle_lite
