#pragma once

#include <string>
#include <vector>

#include "paddle_lite/api/inputs.h"
#include "paddle_lite/data/encoders/encoder.h"

namespace paddle_lite {

// The input that is called `name` and is not Rows; null if there is none.
const Input* FindInput(std::span<const Input> inputs, std::string_view name);

// A host's inputs as the fields of one data layer's columns, just as a file of text would give
// them. It keeps its memory from batch to batch.
class InputFields {
 public:
  InputFields(std::string layer, const Encoder& encoder);

  // Finds each column among `inputs`, and returns how many samples there are. `whole`, if not null,
  // has the values of all the required columns, sample after sample.
  int64_t Bind(std::span<const Input> inputs, const Input* whole);
  // The input that is called after the layer, unless that is also the name of one of its several
  // columns.
  const Input* FindWhole(std::span<const Input> inputs) const;

  // Whether any column that was found is given as numbers.
  bool HasNumbers() const;
  // Valid until the next call.
  Fields Of(int64_t sample);

 private:
  // Sample i is value `first + i * stride`; or, of Rows, field `first` of row i.
  struct Source {
    const Values* values = nullptr;  // Null for an optional column that is missing.
    size_t first = 0;
    size_t stride = 1;
  };

  Source FindColumn(std::span<const Input> inputs, const ColumnRef& column) const;

  std::string layer_;
  std::span<const ColumnRef> columns_;
  std::vector<Source> sources_;
  std::vector<std::string> fields_;
};

template <typename All>
concept ListOfNumbers = std::is_arithmetic_v<typename All::value_type>;

// Calls body(span) with the values, of which a lone one is a span too; or body(Rows).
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
