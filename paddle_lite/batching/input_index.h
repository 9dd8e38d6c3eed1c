#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "paddle_lite/data/rows/column_ref.h"
#include "paddle_lite/data/rows/name_index.h"
#include "paddle_lite/types/inputs.h"

namespace paddle_lite {

// Finds a host's inputs, and the columns of its Rows, by name in logarithmic time. It views the
// inputs, and reuses its memory from batch to batch.
class InputIndex {
 public:
  // Field `position` of each row of `rows`.
  struct TableColumn {
    const Values* rows;
    size_t position;
  };

  explicit InputIndex(std::span<const Input> inputs = {}) { Assign(inputs); }

  void Assign(std::span<const Input> inputs);

  // The input that is called `name` and is not Rows, or null.
  const Input* Find(std::string_view name) const;
  // The column in the first Rows that has it. Names match as they do in a file's header.
  std::optional<TableColumn> FindInRows(const ColumnRef& column);
  // All the names of inputs and columns, for suggestions.
  std::vector<std::string> Names() const;

 private:
  std::vector<const Input*> named_;  // Sorted by name.
  std::vector<const Values*> tables_;
  std::vector<NameIndex> headers_;  // One for each table, and perhaps spare ones.
};

}  // namespace paddle_lite
