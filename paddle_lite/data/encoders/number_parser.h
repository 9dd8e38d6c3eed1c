#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

#include "paddle_lite/data/dates.h"
#include "paddle_lite/data/encoders/encoder.h"

namespace paddle_lite {

// Parses all of `text`, or gives nothing. Unlike strtod, it ignores the host's locale.
template <typename Number>
std::optional<Number> ParseExactly(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const auto result = std::from_chars(text.data(), text.data() + text.size(), value);
  return result.ec == std::errc() && result.ptr == text.data() + text.size() ? std::optional(value)
                                                                             : std::nullopt;
}

// Whether the text is empty, or a word such as "NA" or "null".
bool IsMissingValue(std::string_view text);

// The same for a target, where "None" is more likely the name of a class.
bool IsMissingTarget(std::string_view text, bool is_label);

// Gives nothing for any text that is not a number.
std::optional<double> TryParseNumber(const std::string& text, bool decimal_comma);

// Gives nothing for a missing value, such as "" or "NA". Throws, with advice, on any other text
// that is not a number within float32's range. `row` says how numbers are written.
std::optional<double> ParseNumber(const std::string& text, const ColumnRef& column,
                                  const Fields& row);

// The same for a date.
std::optional<DateTime> ParseDate(const std::string& text, const ColumnRef& column,
                                  const Fields& row);

// When a row happened: a date, or a plain number such as a year or a count of seconds.
struct RowTime {
  double value = 0;  // The number, or the date's seconds since 1970.
  std::optional<DateTime> date = {};
};

// Throws if the text is missing, or is neither a number nor a date.
RowTime ParseRowTime(const std::string& text, const ColumnRef& column, const Fields& row);

// What a message should add about a row that lacks its target.
std::string AdviceOnMissingTarget(const ColumnRef& column, const Fields& row);

}  // namespace paddle_lite
