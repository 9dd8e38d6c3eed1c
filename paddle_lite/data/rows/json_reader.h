#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "paddle_lite/data/rows/row_reader.h"

namespace paddle_lite {

// Reads one row from each JSON object. The objects may stand one on each line (JSON Lines), in one
// array, or pretty-printed one after another. Only one object is in memory at a time.
//
// A row of a table may lack a key that another row has. `reopen` gives the lines from the start
// again, to look for such keys; it is null for a pipe.
std::unique_ptr<RowReader> OpenJson(LineReader lines, const DataConfig& options,
                                    const std::vector<ColumnRef>& columns,
                                    std::function<LineReader()> reopen);

}  // namespace paddle_lite
