#pragma once

#include <memory>
#include <vector>

#include "paddle_lite/data/rows/row_reader.h"

namespace paddle_lite {

// Reads CSV or TSV.
std::unique_ptr<RowReader> OpenCsv(LineReader lines, const ReadOptions& options,
                                   const std::vector<ColumnRef>& columns, const Notice& notice);

}  // namespace paddle_lite
