#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "paddle_lite/data/cells/cell_reader.h"
#include "paddle_lite/data/encoders/encoder.h"
#include "paddle_lite/data/rows/column_ref.h"
#include "paddle_lite/data/rows/name_index.h"
#include "paddle_lite/types/inputs.h"

namespace paddle_lite {

// Sample i is the value at `first + i * stride`. In Rows, it is field `first` of row i.
struct ColumnInInputs {
  const Values* values = nullptr;  // Null for an optional column that is missing.
  size_t first = 0;
  size_t stride = 1;
};

// Finds a host's inputs, and the columns of its Rows, by name in logarithmic time. It views the
// inputs, and reuses its memory from batch to batch.
class InputIndex {
 public:
  explicit InputIndex(std::span<const Input> inputs = {}) { Assign(inputs); }

  void Assign(std::span<const Input> inputs);

  // The input that is called `name` and is not Rows, or null.
  const Input* Find(std::string_view name) const;
  // The column in the first Rows that has it. Names match as they do in a file's header.
  std::optional<ColumnInInputs> FindInRows(const ColumnRef& column);
  // All the names of inputs and columns, for suggestions.
  std::vector<std::string> Names() const;

 private:
  std::vector<const Input*> named_;  // Sorted by name.
  std::vector<const Values*> tables_;
  std::vector<NameIndex> headers_;  // One for each table, and perhaps spare ones.
};

// Presents a host's inputs as the text fields of one data layer's columns, just as a file would
// give them. It reuses its memory from batch to batch.
class InputFields {
 public:
  InputFields(std::string layer, const Encoder& encoder);

  // Finds each column among `inputs`, and returns the number of samples. `whole`, if not null, has
  // the values of all the required columns, in row-major order.
  int64_t Bind(InputIndex& inputs, const Input* whole);
  // The input that has no name or the layer's, and so gives all its columns. Null if there is none,
  // or if the name is also that of one of several columns.
  const Input* FindWhole(const InputIndex& inputs) const;

  // From now on a column may go by its other name; see AreOtherNamesDistinct.
  void AllowOtherNames() { takes_other_names_ = true; }

  // Whether any of the bound columns is given as numbers.
  bool HasNumbers() const;
  // One sample's fields, which are valid until the next call.
  Fields Of(int64_t sample);
  // Calls body(sample, its fields) for each bound sample, and adds the sample's index to errors.
  template <typename Body>
  void ForEachSample(const Body& body) {
    for (int64_t sample = 0; sample < samples_; ++sample) {
      try {
        body(sample, Of(sample));
      } catch (const Error& error) {
        Fail("sample {}: {}", sample, error.what());
      }
    }
  }
  CellReader& cells() { return cells_; }

 private:
  ColumnInInputs FindColumn(InputIndex& inputs, const ColumnRef& column) const;
  void CopyAsGiven(int64_t sample, std::vector<std::string>& fields);

  std::string layer_;
  std::span<const ColumnRef> columns_;
  std::vector<ColumnInInputs> sources_;
  std::vector<std::string> fields_;
  std::vector<std::string> surveyed_fields_;
  CellReader cells_;
  int64_t samples_ = 0;
  bool takes_other_names_ = false;
  std::string step_;  // One number of a window.
};

template <typename All>
concept ListOfNumbers = std::is_arithmetic_v<typename All::value_type>;

// Calls body(Rows), or body(span of the values). A single value is passed as a span of one.
template <typename Body>
auto VisitValues(const Values& values, const Body& body) {
  return std::visit(
      [&]<typename View>(const View& view) {
        if constexpr (std::is_arithmetic_v<View> || std::is_same_v<View, std::string_view>) {
          return body(std::span(&view, 1));
        } else {
          return body(view);
        }
      },
      values.view());
}

}  // namespace paddle_lite
