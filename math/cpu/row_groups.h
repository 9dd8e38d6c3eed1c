#pragma once

#include <cstdint>

#include "math/cpu/context.h"
#include "math/ops/table.h"

namespace paddle_lite::cpu {

// A batch's ids grouped by table row, as one linked list per row. It is built in linear time.
struct RowGroups {
  static constexpr int32_t kEnd = -1;

  struct Use {
    int32_t bag;
    int32_t next;  // The position of the next id with the same row, or kEnd.
  };

  int32_t rows_before;   // How many rows the gradient had before this batch's were appended.
  const int32_t* first;  // For each row of the gradient, the position of its first id, or kEnd.
  const Use* uses;       // One for the id at each position.
  const float* shares;   // For each bag, the share of its gradient that each of its ids gets.
};

// Appends the batch's new table rows to op.dtable.rows, in order of first use, and updates
// op.dtable.count. The result points into `scratch`.
RowGroups GroupByRow(const op::LookupBackward& op, Scratch& scratch);

}  // namespace paddle_lite::cpu
