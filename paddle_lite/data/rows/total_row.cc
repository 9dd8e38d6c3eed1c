#include "paddle_lite/data/rows/total_row.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "paddle_lite/data/cells/written_number.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

// The sum of a column's cells so far, under one decimal mark.
struct RunningSum {
  void Add(std::optional<double> value) {
    sum += value.value_or(0);
    terms += value.value_or(0) != 0 ? 1 : 0;
  }
  // The cells may show rounded values.
  bool Is(std::optional<double> value) const {
    return terms >= 2 && value.value_or(0) != 0 &&
           std::abs(sum - *value) <= 0.005 * std::abs(*value);
  }

  double sum = 0;
  int64_t terms = 0;
};

}  // namespace

bool IsSummaryName(std::string_view field) {
  constexpr size_t kLongestName = 24;
  static constexpr auto kWords = std::to_array<std::string_view>(
      {"total", "totals", "totaal", "totale", "sum", "summe", "gesamt", "合计", "合計", "average",
       "avg", "mean", "median", "min", "minimum", "max", "maximum", "count", "mittelwert"});
  if (field.size() > kLongestName) return false;
  const std::string folded = FoldCase(field);
  std::string_view name = folded;
  if (name.starts_with("grand ")) name.remove_prefix(name.find(' ') + 1);
  return std::ranges::count(kWords, name.substr(0, name.find_first_of(" :"))) > 0;
}

bool IsCalledTotal(std::span<const std::string> row) {
  const auto first = std::ranges::find_if_not(row, &std::string::empty);
  return first != row.end() && IsSummaryName(*first);
}

bool EndsInSums(const std::filesystem::path& path, const ReadOptions& options,
                std::vector<ColumnRef> columns, size_t width) {
  const size_t first = columns.size();
  for (size_t i = 1; i <= width; ++i) columns.push_back({.position = static_cast<int>(i)});
  const auto reader = OpenRows(path, options, columns, [](const std::string&) {});
  std::vector<RunningSum> sums(2 * width);
  bool has_met_sums = false;
  for (std::vector<std::string> fields; reader->Next(fields);) {
    const bool is_summary = reader->IsAtTotal();
    for (size_t i = 0; i < width; ++i) {
      const WrittenNumber number = ScanNumber(fields[first + i]);
      if (is_summary) {
        has_met_sums = has_met_sums || sums[2 * i].Is(number.with_point) ||
                       sums[2 * i + 1].Is(number.with_comma);
      } else {
        sums[2 * i].Add(number.with_point);
        sums[2 * i + 1].Add(number.with_comma);
      }
    }
  }
  return has_met_sums;
}

}  // namespace paddle_lite
