#pragma once

#include "paddle_lite/data/rows/row_reader.h"

namespace paddle_lite {

// Reads a file as running text, with one row for each window of tokens. A shifted column, which is
// the target, gets kListMark and then the window that starts one token later. If there is such a
// column, the file's last token appears only in it.
std::unique_ptr<RowReader> OpenWindows(LineReader lines, const std::vector<ColumnRef>& columns);

}  // namespace paddle_lite
