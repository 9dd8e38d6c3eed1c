#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "paddle_lite/data/batch.h"
#include "paddle_lite/inference/batch_runner.h"
#include "paddle_lite/types/prediction.h"

namespace paddle_lite {

// Encodes rows of JSON one at a time, and joins encoded rows into batches. It opens no file.
class RowEncoder {
 public:
  // Only the data layers that the runner needs are read. With `keeps_text`, a row also keeps its
  // first field, for a tagger, which cuts no text off.
  RowEncoder(const Graph& graph, BatchRunner& runner, bool keeps_text);

  const std::vector<InputColumn>& columns() const { return columns_; }
  // The row's `values` are only those of its inputs.
  EncodedRow Encode(std::string_view json, bool truncate) const;
  void ReadAhead(EncodedRow& row, int64_t tokens) const;
  void Join(std::span<const EncodedRow> rows, Batch& batch) const;
  std::vector<std::string> TextsOf(std::span<const EncodedRow> rows) const;

 private:
  struct Reader {
    const Node* node;
    std::vector<ColumnRef> columns;  // One that has a position has that number as its name here.
  };

  void RequireOwn(std::span<const EncodedRow> rows) const;

  BatchRunner& runner_;
  size_t column_count_;
  bool keeps_text_;
  std::vector<Reader> readers_;
  std::vector<InputColumn> columns_;
  bool has_positions_ = false;
};

}  // namespace paddle_lite
