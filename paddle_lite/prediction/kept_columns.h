#pragma once

#include <string>
#include <vector>

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/prediction/output_field.h"

namespace paddle_lite {

// The columns that a prediction's output has besides the model's own: those that the user keeps,
// and for a forecast the name of its series and the times of its steps.
class KeptColumns {
 public:
  KeptColumns() = default;
  explicit KeptColumns(const std::vector<std::string>& names)
      : fields_(KeptFields::Verbatim(names)), shown_(fields_.columns.size()) {}

  // Adds a forecast's columns, if the outputs have one.
  void AddForecast(const std::vector<OutputField>& outputs, const DataConfig& options);
  // Adds a column that is read but not shown, and returns its index in a sample's kept texts.
  size_t AddHidden(const ColumnRef& column) {
    fields_.columns.push_back(column);
    return fields_.columns.size() - 1;
  }
  // Puts "predicted_" before the name of an output that a kept column has too.
  void RenameClashes(std::vector<OutputField>& outputs) const;

  const KeptFields& fields() const { return fields_; }
  bool has_own_choice() const { return shown_ > 0; }

  // Each of these ends every column with a comma.
  std::string JsonMembers(const Batch& batch, int64_t sample) const;
  std::string CsvHeader(const Batch& first_batch) const;
  std::string CsvFields(const Batch& batch, int64_t sample, int row) const;

 private:
  // The column of the series is left out if the data has none.
  size_t CountShown(const Batch& batch) const;

  KeptFields fields_;
  size_t shown_ = 0;  // How many of the columns the user chose.
  std::string time_name_;
  mutable std::optional<bool> names_series_;  // The first batch decides.
};

}  // namespace paddle_lite
