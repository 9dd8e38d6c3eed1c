#pragma once

#include <cstdint>
#include <optional>

namespace paddle_lite {

struct TableSize {
  int64_t rows = 0;
  int64_t numbers = 0;  // A date counts as the numbers that it gives.
  int64_t categories = 0;
  int64_t texts = 0;
  double minority_share = 1;  // Of the rows outside the commonest class, if there are classes.
};

// The sizes and the training settings of a table's network. docs/tables.md says how they were
// chosen.
struct NetworkSize {
  static constexpr int kTextEmbedding = 32;
  static constexpr int kHidden = 192;

  explicit NetworkSize(const TableSize& table);

  int embedding;            // For a number or a category.
  std::optional<int> bins;  // Unless the default suits.
  double learning_rate = 0.004;
  int batch_size;
  double validation_share;
  int passes;
  int patience;
  int buffer_mb;  // Enough to shuffle all the rows, within a limit.
};

}  // namespace paddle_lite
