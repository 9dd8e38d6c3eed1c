#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "paddle_lite/data/rows/row_reader.h"

namespace paddle_lite {

inline constexpr std::string_view kLabelPrefix = "__label__";

// Whether a line looks like a row of a table. In prose, a space follows each comma.
bool LooksLikeFields(std::string_view line);

// Reads one text from each line, as fastText does: the words that start with `__label__` are its
// labels. Unless `is_format_explicit`, it warns if an early line looks like a table's.
std::unique_ptr<RowReader> OpenTextLines(LineReader lines, const std::vector<ColumnRef>& columns,
                                         bool is_format_explicit, const Notice& notice);

}  // namespace paddle_lite
