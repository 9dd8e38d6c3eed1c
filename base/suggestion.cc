#include "base/suggestion.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>
#include <numeric>

namespace paddle_lite {
namespace {

constexpr size_t kLongestWordCompared = 100;
constexpr size_t kMostChoicesListed = 40;
constexpr size_t kMostTypos = 2;
constexpr size_t kUnrelated = SIZE_MAX;

// The word with one element per UTF-8 character, in lower case and without separators: "Layer-Norm"
// equals "layer_norm".
std::u32string LettersOf(std::string_view word) {
  std::u32string letters;
  for (const char c : word) {
    const auto byte = static_cast<unsigned char>(c);
    if ((byte & 0xc0) == 0x80 && !letters.empty()) {
      letters.back() = letters.back() << 6 | (byte & 0x3f);  // A UTF-8 continuation byte.
    } else if (c != '_' && c != '-' && c != ' ') {
      letters.push_back(c >= 'A' && c <= 'Z' ? byte - 'A' + 'a' : byte);
    }
  }
  return letters;
}

// The number of insertions, deletions, substitutions and swaps of neighbours that turn a into b.
size_t EditDistance(std::u32string_view a, std::u32string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<size_t> above = row;
  std::vector<size_t> two_above = row;
  for (size_t i = 1; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] =
          std::min({above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1), above[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

// The edit distance, or kUnrelated unless `word` is a likely misspelling or abbreviation.
size_t MisspellingDistance(std::u32string_view word, std::u32string_view choice) {
  const size_t shorter = std::min(word.size(), choice.size());
  const size_t longer = std::max(word.size(), choice.size());
  if (longer > kLongestWordCompared) return kUnrelated;
  // "conv2d" for "conv", or "learning" for "learning_rate".
  if (shorter >= 4 && 2 * shorter > longer && word.substr(0, shorter) == choice.substr(0, shorter))
    return longer - shorter;
  // Two edits turn many short words into real but unrelated ones, such as "label" and "layer".
  const size_t allowed = longer < 3 ? 0 : longer < 8 ? 1 : kMostTypos;
  if (longer - shorter > allowed) return kUnrelated;
  const size_t distance = EditDistance(word, choice);
  return distance <= allowed ? distance : kUnrelated;
}

}  // namespace

std::string Suggest(std::string_view word, const std::vector<std::string>& choices) {
  if (choices.empty()) return "";
  const std::u32string letters = LettersOf(word);
  const auto distance = [&letters](std::string_view choice) {
    return MisspellingDistance(letters, LettersOf(choice));
  };
  const std::string& nearest = *std::ranges::min_element(choices, {}, distance);
  if (distance(nearest) != kUnrelated) return fmt::format("; did you mean \"{}\"?", nearest);
  const auto listed = static_cast<ptrdiff_t>(std::min(choices.size(), kMostChoicesListed));
  return fmt::format("; expected one of: {:.200}{}",
                     fmt::join(choices.begin(), choices.begin() + listed, ", "),
                     choices.size() > kMostChoicesListed ? ", ..." : "");
}

}  // namespace paddle_lite
