#include "base/text_table.h"
#include <fmt/format.h>
#include <algorithm>
#include "base/escape.h"

namespace paddle_lite {

std::string FormatTable(std::vector<std::vector<std::string>> rows,
                        const std::vector<size_t>& right_aligned) {
  // A longer cell, such as a list of thousands of inputs, does not widen every other row.
  constexpr size_t kMaxAlignedWidth = 200;
  std::vector<size_t> widths;
  for (auto& row : rows) {
    for (std::string& cell : row) cell = EscapeControls(cell);
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      if (row[i].size() <= kMaxAlignedWidth) widths[i] = std::max(widths[i], row[i].size());
    }
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line += std::ranges::count(right_aligned, i) > 0 ? fmt::format("{:>{}}  ", row[i], widths[i])
                                                       : fmt::format("{:<{}}  ", row[i], widths[i]);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

}  // namespace paddle_lite
