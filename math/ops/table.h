// Lookups in a table, and their gradients, which hold only the rows that were used.
#pragma once

#include <cstdint>
#include <string>

#include "math/kernel.h"
#include "math/matrix.h"

namespace paddle_lite {

inline constexpr int32_t kNoRow = -1;

// Some rows of a table's gradient, each at most once and in no particular order. Their count is in
// a matrix because only the device knows it.
struct SparseRows {
  Matrix count;   // 1 x 1 int32: how many rows of `rows` and `values` are in use.
  Matrix rows;    // One column of int32: which row of the table, from 0.
  Matrix values;  // The gradient of each.
};

enum class Pooling : uint8_t { kNone, kSum, kMean, kMax };

// Ids, grouped into bags. Each bag gives one row of a lookup's result.
struct Bags {
  Matrix ids;  // Contiguous int32. One column for Pooling::kNone.
  // Optional; one row of int32. Bag i is the rows offsets[i] to offsets[i + 1] of `ids`, and the
  // bags cover them all. Without it, each row of `ids` is a bag.
  Matrix offsets;
  int32_t first_id = 0;  // The id of the table's row 0.
  // Pooling leaves this row out, and it gets no gradient. Without pooling it is read like any
  // other.
  int32_t padding_row = kNoRow;
  Pooling pooling = Pooling::kNone;

  PADDLE_LITE_HOST_DEVICE int64_t count() const {
    return offsets ? offsets.cols() - 1 : ids.rows();
  }

  // Where a bag starts among all the ids. It ends where the next one starts.
  PADDLE_LITE_HOST_DEVICE int64_t Start(int64_t bag) const {
    return (offsets ? offsets.Row<int32_t>(0)[bag] : bag) * ids.cols();
  }

  // The table row that the id at `position` stands for.
  PADDLE_LITE_HOST_DEVICE int64_t TableRow(int64_t position) const {
    return int64_t{ids.Row<int32_t>(0)[position]} - first_id;
  }
};

namespace op {

// A bag with nothing to pool gives zeros. Fails on an id outside the table, naming the bag's row.
struct Lookup {
  Matrix table;  // float32 or float16.
  Bags bags;
  Matrix y;
  // For Pooling::kMax only; int32, like y. The position among all the ids of the one that gave each
  // maximum (the first, in a tie), or kNoRow.
  Matrix winners;

  void Check(Device device) const;
};

// Sums what each row receives in the order of the ids, so the result is the same bits each run.
// The ids are those that Lookup accepted.
struct LookupBackward {
  Bags bags;
  Matrix winners;
  Matrix dy;
  SparseRows dtable;  // Has room for a row for each id, after those in use if `mode` adds.
  WriteMode mode = WriteMode::kOverwrite;

  void Check(Device device) const;
};

// The wording of LookupBackward's failure, when it adds to a gradient that is too full.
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
