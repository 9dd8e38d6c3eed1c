#include "math/suggestion.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace paddle_lite {
namespace {

constexpr size_t kLongestWordCompared = 100;
constexpr size_t kMostChoicesListed = 40;

char ToLowerAscii(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

// Levenshtein distance, letter case aside.
size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replace = diagonal + (ToLowerAscii(letter) == ToLowerAscii(b[j - 1]) ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replace, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string Suggest(std::string_view word, const std::vector<std::string>& choices) {
  if (choices.empty()) return "";
  word = word.substr(0, kLongestWordCompared);
  const auto distance = [word](std::string_view choice) {
    return EditDistance(word, choice.substr(0, 2 * kLongestWordCompared));
  };
  const std::string& nearest = *std::ranges::min_element(choices, {}, distance);
  if (nearest.size() <= 2 * kLongestWordCompared &&
      2 * distance(nearest) <= std::max(word.size(), nearest.size())) {
    return fmt::format("; did you mean \"{}\"?", nearest);
  }
  const auto listed = static_cast<ptrdiff_t>(std::min(choices.size(), kMostChoicesListed));
  return fmt::format("; expected one of: {:.200}{}",
                     fmt::join(choices.begin(), choices.begin() + listed, ", "),
                     choices.size() > kMostChoicesListed ? ", ..." : "");
}

}  // namespace paddle_lite
