// Finds a table's separator, its header line, and any totals below its data.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/data/rows/row_reader.h"

namespace paddle_lite {

// How far down a header may stand, below a title or notes.
inline constexpr size_t kLinesSearchedForHeader = 50;
inline constexpr std::string_view kUsualSeparators = ",;\t|";

// How many of the columns are required and are chosen by name.
int64_t CountNamedColumns(const std::vector<ColumnRef>& columns);

// The best way to read some line as a header.
struct HeaderGuess {
  char separator = ',';
  int64_t columns_named = 0;  // How many of the required columns it names.
  size_t field_count = 0;     // 0 for a blank line.
  bool is_ambiguous = false;  // Whether another separator splits the line too.
};

HeaderGuess GuessHeader(std::string_view line, const ReadOptions& options,
                        const std::vector<ColumnRef>& columns);

// Skips what stands above the header, which is the first line that names the most of `columns`.
// Returns the separator.
char SkipToHeader(LineReader& lines, const ReadOptions& options,
                  const std::vector<ColumnRef>& columns, const Notice& notice);

// Recognises the rows of sums and averages that a spreadsheet has below its data.

// Whether it is a word such as "Total" or "Average".
bool IsSummaryName(std::string_view field);

// Whether the row's first filled field is such a word.
bool IsCalledTotal(std::span<const std::string> row);

// Whether the table ends in rows with such names, one of which has the sum of a column. It reads
// the file anew, and finds its header by `columns`. A row has `width` fields.
bool EndsInSums(const std::filesystem::path& path, const ReadOptions& options,
                std::vector<ColumnRef> columns, size_t width);

}  // namespace paddle_lite
