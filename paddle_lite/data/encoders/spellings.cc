#include "paddle_lite/data/encoders/spellings.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "paddle_lite/data/encoders/number_parser.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

uint64_t HashOfAnySpelling(std::string_view word) {
  constexpr size_t kExactDoubleDigits = 15;  // Longer ids could round to the same double.
  std::string form = LooseForm(word);
  if (const auto number = ParseExactly<double>(form); number && form.size() <= kExactDoubleDigits)
    return HashWord(fmt::format("{}", *number + 0.0));  // Adding 0 turns -0 into 0.
  const auto is_second_space = [](char first, char second) {
    return first == ' ' && second == ' ';
  };
  form.erase(std::ranges::unique(form, is_second_space).begin(), form.end());
  return HashWord(form);
}

// Two spellings may look the same on a screen, so characters outside ASCII are shown as escapes.
std::string QuoteInAscii(std::string_view word) {
  return nlohmann::json(word).dump(-1, ' ', /*ensure_ascii=*/true,
                                   nlohmann::json::error_handler_t::replace);
}

}  // namespace

SpellingIndex::SpellingIndex(const Vocabulary& vocabulary) : vocabulary_(vocabulary) {
  entries_.reserve(vocabulary.size());
  for (int32_t number = 0; number < vocabulary.size(); ++number)
    entries_.emplace_back(HashOfAnySpelling(vocabulary[number]), number);
  std::ranges::sort(entries_);
}

int32_t SpellingIndex::Find(std::string_view word) const {
  const auto found = std::ranges::equal_range(entries_, HashOfAnySpelling(word), {},
                                              &std::pair<uint64_t, int32_t>::first);
  return found.size() == 1 ? found.front().second : Vocabulary::kUnknown;
}

std::optional<std::string> SpellingIndex::DescribeDuplicates() const {
  constexpr size_t kMaxPairsNamed = 3;
  std::vector<std::pair<int32_t, int32_t>> pairs;
  for (size_t i = 1; i < entries_.size(); ++i) {
    if (entries_[i].first == entries_[i - 1].first)
      pairs.emplace_back(entries_[i - 1].second, entries_[i].second);
  }
  if (pairs.empty()) return std::nullopt;
  std::ranges::sort(pairs);  // The most frequent entries have the lowest numbers.
  std::string text;
  for (size_t i = 0; i < std::min(pairs.size(), kMaxPairsNamed); ++i) {
    text += fmt::format("{}{:.60} and {:.60}", i > 0 ? ", " : "",
                        QuoteInAscii(vocabulary_[pairs[i].first]),
                        QuoteInAscii(vocabulary_[pairs[i].second]));
  }
  if (pairs.size() > kMaxPairsNamed) text += fmt::format(" ({} pairs in all)", pairs.size());
  return text +
         " count as different values; if they mean the same, spell them the same in the data";
}

}  // namespace paddle_lite
