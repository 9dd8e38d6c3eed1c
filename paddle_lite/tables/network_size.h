#pragma once

#include <cstdint>

namespace paddle_lite {

struct TableSize {
  int64_t rows = 0;
  int64_t numbers = 0;  // A date counts as the numbers that it gives.
  int64_t categories = 0;
  int64_t texts = 0;
};

// The sizes and the training settings of a table's network. docs/tables.md says how they were
// chosen.
struct NetworkSize {
  static constexpr int kTextEmbedding = 32;
  static constexpr int kHidden = 192;

  explicit NetworkSize(const TableSize& table);

  int embedding;  // For a number or a category.
  int batch_size;
  double validation_share;
  int passes;
  int patience;
  int buffer_mb;  // Enough to shuffle all the rows, within a limit.
};

}  // namespace paddle_lite
