// Recognises the row of sums that a spreadsheet has below its data.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/data/rows/row_reader.h"

namespace paddle_lite {

// Whether the row's first filled field is a word such as "Total".
bool IsCalledTotal(std::span<const std::string> row);

// Whether some field of the table's last row is the sum of those above it. It reads the file anew,
// and finds its header by `columns`. A row has `width` fields.
bool EndsInSums(const std::filesystem::path& path, const ReadOptions& options,
                std::vector<ColumnRef> columns, size_t width);

}  // namespace paddle_lite
