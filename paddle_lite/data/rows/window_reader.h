#pragma once

#include "paddle_lite/data/rows/row_reader.h"

namespace paddle_lite {

// Running text, cut into a row for each window. A shifted column gets kListMark and then the window
// that starts a token later. If there is one, the file's last token is only in that.
std::unique_ptr<RowReader> OpenWindows(LineReader lines, const std::vector<ColumnRef>& columns);

}  // namespace paddle_lite
