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

std::optional<double> ParseNumber(const std::string& text, const ColumnRef& column,
                                  const Fields& row) {
  static const std::set<std::string> kMissing = {"",    "na",   "n/a",  "#n/a", "<na>",
                                                 "nan", "null", "none", "?"};
  // The text with commas and points exchanged. Reused, so that a warm predictor allocates nothing.
  thread_local std::string swapped;
  swapped = text;
  for (char& c : swapped) c = c == ',' ? '.' : (c == '.' ? ',' : c);
  const std::optional<double> value = ParseExactly<double>(row.decimal_comma ? swapped : text);
  if (value && std::isfinite(static_cast<float>(*value))) return value;
  if (kMissing.contains(FoldCase(text))) return std::nullopt;

  std::string advice = "; for words, use `category`, or `label` for a target";
  if (value) {
    advice = ", which is infinite or too large for a float";
  } else if (ParseExactly<double>(row.decimal_comma ? text : swapped)) {
    advice = AdviceOnDecimalMark(row);
  } else if (FoldCase(text).find_first_of("0123456789") != std::string::npos) {
    advice =
        "; write it in ASCII, within a double's range, and without units or thousands separators";
  }
  Fail("{}: expected a number, got \"{:.60}\"{}", column.Describe(), text, advice);
}

}  // namespace paddle_lite
