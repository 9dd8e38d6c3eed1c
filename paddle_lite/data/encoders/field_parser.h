// Parses fields in their plain form. A CellReader gives them that if their ColumnRef has a `type`.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/data/cells/missing_values.h"
#include "paddle_lite/data/cells/written_number.h"
#include "paddle_lite/data/dates.h"
#include "paddle_lite/data/encoders/encoder.h"

namespace paddle_lite {

// Gives nothing for a missing value, such as "" or "NA". Throws on any other text that is not a
// plain number within float32's range.
std::optional<double> ParseNumber(const std::string& text, const ColumnRef& column);

// The same for a date.
std::optional<DateTime> ParseDate(const std::string& text, const ColumnRef& column);

// When a row happened: a date, or a plain number such as a year or a count of seconds.
struct RowTime {
  double value = 0;  // The number, or the date's seconds since 1970.
  std::optional<DateTime> date = {};
};

// Throws if the text is missing, or is neither a number nor a date.
RowTime ParseRowTime(const std::string& text, const ColumnRef& column);

// What a message should add about a row that lacks its target.
std::string AdviceOnMissingTarget(const ColumnRef& column, const Fields& row);

// The items of a field that is a list of quoted strings or numbers, as Python, NumPy or JSON print
// one: ['a', 'b'], [1 2 3], ("a",). Nested lists are flattened. Any other field gives nothing.
std::optional<std::vector<std::string>> ParseListLiteral(std::string_view field);

// The items of a field that a reader marked as a list with kListMark, or else the parts between
// separators.
std::vector<std::string> SplitField(std::string_view field, char separator);

// The items of a field: those of a list, or else the parts between separators.
std::vector<std::string> ReadList(std::string_view field, char separator);

}  // namespace paddle_lite
