#pragma once

#include <memory>
#include <vector>

#include "paddle_lite/data/rows/row_reader.h"

namespace paddle_lite {

// Reads one row from each JSON object. The objects may stand one on each line (JSON Lines), in one
// array, or pretty-printed one after another. Only one object is in memory at a time.
std::unique_ptr<RowReader> OpenJson(LineReader lines, const DataConfig& options,
                                    const std::vector<ColumnRef>& columns);

}  // namespace paddle_lite
