// Recognises the rows of sums and averages that a spreadsheet has below its data.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/data/rows/row_reader.h"

namespace paddle_lite {

// Whether it is a word such as "Total" or "Average".
bool IsSummaryName(std::string_view field);

// Whether the row's first filled field is such a word.
bool IsCalledTotal(std::span<const std::string> row);

// Whether the table ends in rows with such names, one of which has the sum of a column. It reads
// the file anew, and finds its header by `columns`. A row has `width` fields.
bool EndsInSums(const std::filesystem::path& path, const ReadOptions& options,
                std::vector<ColumnRef> columns, size_t width);

}  // namespace paddle_lite
