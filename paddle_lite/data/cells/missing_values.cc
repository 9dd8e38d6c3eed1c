#include "paddle_lite/data/cells/missing_values.h"

#include <algorithm>
#include <array>
#include <string>

#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

template <size_t kCount>
bool IsAnyOfWords(std::string_view text, const std::array<std::string_view, kCount>& words) {
  constexpr size_t kLongestWord = 32;
  if (text.size() > kLongestWord) return false;
  thread_local std::string folded;
  FoldCase(text, folded);
  return std::ranges::find(words, folded) != words.end();
}

}  // namespace

bool IsMissingValue(std::string_view text) {
  static constexpr auto kWords = std::to_array<std::string_view>(
      {"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "?"});
  return IsAnyOfWords(text, kWords);
}

bool IsMissingTarget(std::string_view text, bool is_label, const DataConfig& options) {
  if (text.empty() || std::ranges::count(options.missing(), text) > 0) return true;
  return IsMissingValue(text) &&
         (!is_label || (options.na_is_missing() && FoldCase(text) != "none"));
}

bool IsPlaceholder(std::string_view text) {
  static constexpr auto kWords = std::to_array<std::string_view>(
      {"-",       "--",      "---",   "\u2013", "\u2014", "\u2212", ".",        "..",
       "...",     "\\n",     "n.a.",  "inf",    "+inf",   "-inf",   "infinity", "-infinity",
       "#div/0!", "#value!", "#ref!", "#name?", "#num!",  "#null!", "#error!",  "-nan"});
  const bool is_too_wide_for_its_cell =
      text.starts_with("##") && text.find_first_not_of('#') == std::string_view::npos;
  return IsAnyOfWords(text, kWords) || is_too_wide_for_its_cell || text.starts_with("0000-00-00") ||
         text.starts_with("00/00/0000") || text.starts_with("00.00.0000");
}

}  // namespace paddle_lite
