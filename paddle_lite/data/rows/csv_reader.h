#pragma once

#include "paddle_lite/data/rows/row_reader.h"

namespace paddle_lite {

// How far down a header may stand, below a title or notes.
inline constexpr size_t kLinesSearchedForHeader = 50;

// Whether `line`, with some separator, names all of `columns`.
bool HasCsvHeader(std::string_view line, const DataConfig& options,
                  const std::vector<ColumnRef>& columns);

std::unique_ptr<RowReader> OpenCsv(LineReader lines, const DataConfig& options,
                                   const std::vector<ColumnRef>& columns, const Notice& notice);

}  // namespace paddle_lite
