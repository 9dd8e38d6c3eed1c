#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "paddle_lite/batching/batch_builder.h"
#include "paddle_lite/data/batch.h"
#include "paddle_lite/data/rows/json_fields.h"
#include "paddle_lite/inference/batch_runner.h"
#include "paddle_lite/types/prediction.h"

namespace paddle_lite {

// Encodes rows of JSON one at a time, and joins encoded rows into batches. It opens no file.
class RowEncoder {
 public:
  // Only the data layers that the runner needs are read. A row also keeps its first `kept_texts`
  // fields, for a caller that reads them in windows of its own, and so cuts no text off.
  RowEncoder(const Graph& graph, BatchRunner& runner, size_t kept_texts);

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
  BatchBuilder builder_;
  size_t kept_texts_;
  std::vector<Reader> readers_;
  std::vector<InputColumn> columns_;
  RowShape shape_;
};

}  // namespace paddle_lite
