#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "paddle_lite/data/reservoir.h"
#include "paddle_lite/training/evaluator.h"

namespace paddle_lite {

// The columns of files that a test reads, as one list, and a sample of their rows. From those it
// measures permutation importance.
class TestColumns {
 public:
  TestColumns(const Graph& graph, const Plan& plan);

  const std::vector<ColumnRef>& columns() const { return columns_; }

  // `row` starts with a field for each column.
  void Add(const std::vector<std::string>& row) {
    if (std::vector<std::string>* slot = sample_.NextSlot()) *slot = row;
  }

  // The fields that are inputs, and not targets or weights, cut to a readable length.
  std::vector<std::pair<std::string, std::string>> InputsOf(
      const std::vector<std::string>& row) const;

  // It measures nothing for a model with one column, with very many, or with a costly encoder.
  void MeasureImportance(Evaluator& evaluator, const DataConfig& options, Report& report) const;

 private:
  struct Input {
    std::string name;
    std::vector<size_t> slots;  // Its places in `columns_`, one for each layer that reads it.
  };

  bool CanMeasure() const;

  const Graph& graph_;
  const Plan& plan_;
  std::vector<ColumnRef> columns_;
  std::vector<Input> inputs_;
  Reservoir<std::vector<std::string>> sample_{0};
};

}  // namespace paddle_lite
