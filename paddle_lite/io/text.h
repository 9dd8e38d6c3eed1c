// Small helpers for text in users' files.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <concepts>
#include <string>
#include <string_view>
#include <vector>

namespace paddle_lite {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool IsValidUtf8(std::string_view text);

// For comparing: case folded and in Unicode's NFKC form. What is not UTF-8 is returned as it is.
std::string FoldCase(std::string_view text);
// The same, in memory that is reused.
void FoldCase(std::string_view text, std::string& folded);

// Without spaces, tabs and line ends at either end.
std::string_view Trim(std::string_view text);

// The trimmed parts that are not empty.
std::vector<std::string> SplitList(std::string_view text, char separator = ',');

// With its quotes.
std::string JsonString(std::string_view text);

// JSON has neither NaN nor infinity, so those are null.
template <std::floating_point Number>
std::string JsonNumber(Number value) {
  return std::isfinite(value) ? fmt::format("{}", value) : "null";
}

// Quoted where needed, and with an apostrophe in front where a spreadsheet would see a formula.
std::string CsvField(std::string_view text);

}  // namespace paddle_lite
