#include "paddle_lite/data/encoders/number_parser.h"

#include <cmath>
#include <set>

#include "math/check.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

std::string AdviceOnDecimalMark(const Fields& row) {
  if (row.decimal_comma) {
    return "; write no thousands separators, or for decimal points set " +
           ReadingOption("decimal_comma: false");
  }
  // The reading options do not apply to a host's inputs.
  if (row.folder == nullptr) return "; write a decimal point, and no thousands separators";
  return "; write no thousands separators, or for decimal commas set " +
         ReadingOption("decimal_comma: true");
}

}  // namespace

bool IsMissingValue(std::string_view text) {
  static const std::set<std::string> kMissing = {"",    "na",  "n/a",  "#n/a", "<na>",
                                                 "nan", "nat", "null", "none", "?"};
  return kMissing.contains(FoldCase(text));
}

bool IsMissingTarget(std::string_view text, bool is_label) {
  return IsMissingValue(text) && !(is_label && FoldCase(text) == "none");
}

std::optional<double> TryParseNumber(const std::string& text, bool decimal_comma) {
  if (!decimal_comma) return ParseExactly<double>(text);
  // The text with commas and points exchanged. Reused, so that a warm predictor allocates nothing.
  thread_local std::string swapped;
  swapped = text;
  for (char& c : swapped) c = c == ',' ? '.' : (c == '.' ? ',' : c);
  return ParseExactly<double>(swapped);
}

std::optional<double> ParseNumber(const std::string& text, const ColumnRef& column,
                                  const Fields& row) {
  const std::optional<double> value = TryParseNumber(text, row.decimal_comma);
  if (value && std::isfinite(static_cast<float>(*value))) return value;
  if (IsMissingValue(text)) return std::nullopt;

  std::string advice = "; for words, use `category`, or `label` for a target";
  if (value) {
    advice = ", which is infinite or too large for a float";
  } else if (TryParseNumber(text, !row.decimal_comma)) {
    advice = AdviceOnDecimalMark(row);
  } else if (FoldCase(text).find_first_of("0123456789") != std::string::npos) {
    advice =
        "; write it in ASCII, within a double's range, and without units or thousands separators";
  }
  Fail("{}: expected a number, got \"{:.60}\"{}", column.Describe(), text, advice);
}

std::optional<DateTime> ParseDate(const std::string& text, const ColumnRef& column,
                                  const Fields& row) {
  const std::optional<DateTime> date = ParseDateTime(text, row.date_order);
  if (date || IsMissingValue(text)) return date;
  Fail("{}: expected a date, got \"{:.60}\"{}", column.Describe(), text,
       AdviceOnDate(text, row.folder != nullptr));
}

RowTime ParseRowTime(const std::string& text, const ColumnRef& column, const Fields& row) {
  const std::optional<double> number = TryParseNumber(text, row.decimal_comma);
  if (number && std::isfinite(*number)) return {*number};
  const std::optional<DateTime> date = ParseDate(text, column, row);
  if (!date) Fail("{}: the time is missing", column.Describe());
  return {date->seconds(), date};
}

std::string AdviceOnMissingTarget(const ColumnRef& column, const Fields& row) {
  if (row.folder == nullptr || column.position > 0) return "";
  return "; to leave such rows out, set " +
         ReadingOption("skip_rows_without: " + JsonString(column.name));
}

}  // namespace paddle_lite
