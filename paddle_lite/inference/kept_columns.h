#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/tasks/answers/output_field.h"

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
  // Names the flag of a truncated text so that no other column has its name. JSON has the flag only
  // where it is true. CSV has a column for it if `is_in_csv`.
  void AddTruncatedFlag(const std::vector<OutputField>& outputs, bool is_in_csv);

  const KeptFields& fields() const { return fields_; }
  bool has_own_choice() const { return shown_ > 0; }

  // Each of these ends every column with a comma.
  std::string JsonMembers(const Batch& batch, int64_t sample) const;
  std::string CsvHeader(const Batch& first_batch) const;
  std::string CsvFields(const Batch& batch, int64_t sample, int row) const;
  // The flag follows the outputs, so each of these starts with a comma unless it is empty.
  std::string JsonFlag(std::span<const int64_t> truncated, int64_t sample) const;
  std::string CsvFlagHeader() const { return has_csv_flag_ ? ',' + flag_name_ : ""; }
  std::string_view CsvFlag(std::span<const int64_t> truncated, int64_t sample) const;

 private:
  // The column of the series is left out if the data has none.
  size_t CountShown(const Batch& batch) const;

  KeptFields fields_;
  size_t shown_ = 0;  // How many of the columns the user chose.
  std::string time_name_;
  std::string flag_name_ = "truncated";
  bool has_csv_flag_ = false;
  mutable std::optional<bool> names_series_;  // The first batch decides.
};

}  // namespace paddle_lite
