#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/batching/batch_source.h"

namespace paddle_lite {

// The columns of the input that are copied to the answers. A task may add its own in a subclass.
class KeptColumns {
 public:
  explicit KeptColumns(const std::vector<std::string>& names)
      : fields_(KeptFields::Verbatim(names)), shown_(fields_.columns.size()) {}
  KeptColumns(const KeptColumns&) = default;
  virtual ~KeptColumns() = default;

  // Adds a column that is read but not shown, and returns its index in a sample's kept texts.
  size_t AddHidden(const ColumnRef& column) {
    fields_.columns.push_back(column);
    return fields_.columns.size() - 1;
  }

  const KeptFields& fields() const { return fields_; }
  bool has_own_choice() const { return shown_ > 0; }
  // It is called once, with the first samples that are answered.
  virtual void ChooseShown(const Batch& /*batch*/, std::span<const int64_t> /*samples*/) {}

  // Each of these ends every column with a comma. `row` counts a sample's rows of CSV.
  virtual std::string JsonMembers(const Batch& batch, int64_t sample) const;
  virtual std::string CsvHeader() const;
  virtual std::string CsvFields(const Batch& batch, int64_t sample, int row) const;

 protected:
  KeptFields fields_;
  size_t shown_;  // How many of the first columns are written.
};

}  // namespace paddle_lite
