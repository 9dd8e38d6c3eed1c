#include "paddle_lite/data/rows/csv_layout.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <tuple>

#include "base/check.h"
#include "paddle_lite/data/cells/written_number.h"
#include "paddle_lite/data/rows/csv_parser.h"
#include "paddle_lite/data/rows/name_index.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

bool IsRequiredByName(const ColumnRef& column) {
  return column.position == 0 && !column.is_optional;
}

// A separator that is inherited from the training data is only the first choice, provided that
// column names can tell whether it is right.
std::string CandidateSeparators(const ReadOptions& options, const std::vector<ColumnRef>& columns) {
  std::string candidates = options.config.separator();
  if (candidates.empty() || (!options.explicit_config.has_separator() && options.config.header() &&
                             CountNamedColumns(columns) > 0))
    candidates += kUsualSeparators;
  return candidates;
}

[[noreturn]] void FailOnAmbiguousSeparator(LineReader& lines) {
  // Fields hold commas far more often than semicolons or bars.
  const char likeliest = lines.Peek(0)->find(';') != std::string::npos ? ';' : '|';
  lines.FailAt(lines.number() + 1,
               "more than one character could separate the fields; for example, set " +
                   ReadingOption(fmt::format("separator: \"{}\"", likeliest)));
}

// A spreadsheet saves a name that is wrapped in its cell with a line break inside the quotes.
HeaderGuess GuessHeaderAt(LineReader& lines, size_t ahead, const ReadOptions& options,
                          const std::vector<ColumnRef>& columns) {
  std::string row = *lines.Peek(ahead);
  const HeaderGuess of_line = GuessHeader(row, options, columns);
  const size_t line_bytes = row.size();
  if (!options.config.quotes() || of_line.columns_named == CountNamedColumns(columns))
    return of_line;
  for (size_t next = ahead + 1;
       std::ranges::count(row, '"') % 2 == 1 && next < kLinesSearchedForHeader &&
       row.size() < kMaxLineBytes && lines.Peek(next) != nullptr;
       ++next)
    row += *lines.Peek(next);
  if (row.size() == line_bytes) return of_line;
  const HeaderGuess of_row = GuessHeader(row, options, columns);
  return of_row.columns_named > of_line.columns_named ? of_row : of_line;
}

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

int64_t CountNamedColumns(const std::vector<ColumnRef>& columns) {
  return std::ranges::count_if(columns, IsRequiredByName);
}

HeaderGuess GuessHeader(std::string_view line, const ReadOptions& options,
                        const std::vector<ColumnRef>& columns) {
  // Text contains commas far more often than tabs, so a tab that splits the line is preferred.
  const auto rank = [&](const HeaderGuess& guess) {
    return std::tuple(
        guess.columns_named,
        guess.field_count > 0 && options.config.separator().starts_with(guess.separator),
        guess.field_count > 1 && guess.separator == '\t', guess.field_count);
  };
  HeaderGuess best;
  int separators_that_split = 0;
  for (const char separator : CandidateSeparators(options, columns)) {
    const std::vector<std::string> names = SplitCsvLine(line, separator, options.config.quotes());
    NameIndex index(names);
    const auto is_named = [&](const ColumnRef& column) {
      return IsRequiredByName(column) &&
             (index.Contains(column.NameAmong(index)) || column.IsOptionalAmong(index));
    };
    const HeaderGuess guess{separator, std::ranges::count_if(columns, is_named), names.size()};
    if (rank(guess) > rank(best)) best = guess;
    separators_that_split += names.size() > 1 ? 1 : 0;
  }
  best.is_ambiguous = separators_that_split > 1 && best.separator != '\t';
  return best;
}

char SkipToHeader(LineReader& lines, const ReadOptions& options,
                  const std::vector<ColumnRef>& columns, const Notice& notice) {
  const DataConfig& config = options.config;
  const int64_t named = config.header() ? CountNamedColumns(columns) : 0;
  HeaderGuess best;
  std::vector<std::string> first_fields;
  size_t lines_above = 0;
  for (size_t ahead = 0; ahead < kLinesSearchedForHeader && lines.Peek(ahead) != nullptr; ++ahead) {
    const HeaderGuess guess = GuessHeaderAt(lines, ahead, options, columns);
    if (best.field_count == 0)
      first_fields = SplitCsvLine(*lines.Peek(ahead), guess.separator, config.quotes());
    // If the first line is a full row of the same width, a later line with just one wanted name is
    // more likely data than the header.
    const bool is_data = guess.columns_named == 1 && guess.field_count > 1 &&
                         guess.field_count == first_fields.size() &&
                         std::ranges::none_of(first_fields, &std::string::empty);
    if (best.field_count == 0 || (guess.columns_named > best.columns_named && !is_data)) {
      best = guess;
      lines_above = ahead;
    }
    if (best.field_count > 0 && best.columns_named >= named) break;
  }
  if (best.field_count == 0) return config.has_separator() ? config.separator()[0] : ',';

  bool has_title = false;
  for (std::string line; lines_above > 0 && lines.Next(line); --lines_above)
    has_title = has_title || line.find_first_not_of(",;\t| \r\n") != std::string::npos;
  if (has_title) {
    notice(fmt::format("{}: the header is on line {}; the lines above it are skipped", lines.name(),
                       lines.number() + 1));
  }
  if (named == 0 && best.is_ambiguous) FailOnAmbiguousSeparator(lines);
  // A table of one column has no separator, so a comma in it is text.
  const bool is_one_column = best.field_count == 1 && !config.has_separator() && named > 0;
  return is_one_column ? kListMark : best.separator;
}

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
