// The differences between two texts, word by word, from their longest common subsequence.

#include <algorithm>
#include <cctype>

#include "paddle_lite/tasks/report/report.h"

namespace paddle_lite {
namespace {

// Runs of letters and digits, and each other character alone. The rest of a long text is one piece,
// which bounds the time.
std::vector<std::string_view> PiecesToCompare(std::string_view text) {
  constexpr size_t kMaxPieces = 1000;
  const auto is_in_word = [](unsigned char c) { return c >= 0x80 || std::isalnum(c) != 0; };
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const size_t word = std::ranges::find_if_not(text, is_in_word) - text.begin();
    pieces.push_back(pieces.size() < kMaxPieces ? text.substr(0, std::max<size_t>(word, 1)) : text);
    text.remove_prefix(pieces.back().size());
  }
  return pieces;
}

}  // namespace

OrderedJson TextChanges(std::string_view expected, std::string_view text) {
  const std::vector<std::string_view> before = PiecesToCompare(expected);
  const std::vector<std::string_view> after = PiecesToCompare(text);
  // The most bytes that the pieces from i and from j onwards have in common.
  std::vector common(before.size() + 1, std::vector<size_t>(after.size() + 1));
  for (size_t i = before.size(); i-- > 0;) {
    for (size_t j = after.size(); j-- > 0;) {
      common[i][j] = before[i] == after[j] ? common[i + 1][j + 1] + before[i].size()
                                           : std::max(common[i + 1][j], common[i][j + 1]);
    }
  }
  OrderedJson changes = OrderedJson::array();
  const auto add = [&](const char* sign, std::string_view piece) {
    if (changes.empty() || changes.back()[0] != sign)
      changes.push_back(OrderedJson::array({sign, ""}));
    changes.back()[1].get_ref<std::string&>() += piece;
  };
  for (size_t i = 0, j = 0; i < before.size() || j < after.size();) {
    if (i < before.size() && j < after.size() && before[i] == after[j]) {
      add("=", before[i++]);
      ++j;
    } else if (j == after.size() || (i < before.size() && common[i + 1][j] >= common[i][j + 1])) {
      add("-", before[i++]);
    } else {
      add("+", after[j++]);
    }
  }
  return changes;
}

}  // namespace paddle_lite
