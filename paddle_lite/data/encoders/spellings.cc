#include "paddle_lite/data/encoders/spellings.h"

#include <fmt/format.h>

#include <algorithm>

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

}  // namespace

SpellingIndex::SpellingIndex(const Vocabulary& vocabulary) {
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

}  // namespace paddle_lite
