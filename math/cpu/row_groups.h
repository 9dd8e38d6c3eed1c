#pragma once

#include <cstdint>

#include "math/cpu/context.h"
#include "math/ops/table.h"

namespace paddle_lite::cpu {

// A batch's ids, grouped by the table row they name, in time linear in their number.
struct RowGroups {
  static constexpr int32_t kEnd = -1;

  struct Use {
    int32_t bag;
    int32_t next;  // The position of the next id that names the same row, or kEnd.
  };

  int32_t rows_before;   // How many rows the gradient had before this batch's were appended.
  const int32_t* first;  // For each row of the gradient, the position of its first id, or kEnd.
  const Use* uses;       // For each position.
  const float* shares;   // For each bag, the share of its gradient that each of its ids gets.
};

// Appends the rows that op.dtable lacks to its `rows`, in the order of their first use, and sets
// its `count`. The result lives in `scratch`.
RowGroups GroupByRow(const op::LookupBackward& op, Scratch& scratch);

}  // namespace paddle_lite::cpu
