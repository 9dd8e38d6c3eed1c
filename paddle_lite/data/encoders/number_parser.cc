#include "paddle_lite/data/encoders/number_parser.h"

#include <cmath>

#include "base/check.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {

std::optional<double> ParseNumber(const std::string& text, const ColumnRef& column) {
  const std::optional<double> value = ParseExactly<double>(text);
  if (value && std::isfinite(static_cast<float>(*value))) return value;
  if (IsMissingValue(text)) return std::nullopt;
  Fail("{}: expected a number, got \"{:.60}\"{}", column.Describe(), text,
       value ? ", which is infinite or too large for a float"
             : "; for words, use `category`, and for numbers with separators or signs, `numbers`");
}

std::optional<DateTime> ParseDate(const std::string& text, const ColumnRef& column) {
  const std::optional<DateTime> date = ParseDateTime(text);
  if (date || IsMissingValue(text)) return date;
  Fail("{}: expected a date, got \"{:.60}\"; write it as 2025-03-04 or 2025-03-04 14:30",
       column.Describe(), text);
}

RowTime ParseRowTime(const std::string& text, const ColumnRef& column) {
  const std::optional<double> number = ParseExactly<double>(text);
  if (number && std::isfinite(*number)) return {*number};
  const std::optional<DateTime> date = ParseDate(text, column);
  if (!date) Fail("{}: the time is missing", column.Describe());
  return {date->seconds(), date};
}

std::string AdviceOnMissingTarget(const ColumnRef& column, const Fields& row) {
  if (row.folder == nullptr || column.position > 0) return "";
  return "; to leave such rows out, set " +
         ReadingOption("skip_rows_without: " + JsonString(column.name));
}

}  // namespace paddle_lite
