#pragma once

#include "paddle_lite/data/rows/row_reader.h"

namespace paddle_lite {

// Reads a word on each line, and a sentence as a row, in which each field is a list. A label column
// gets the tags and another column the words, unless it has a position or the name of a CoNLL-U
// field.
std::unique_ptr<RowReader> OpenConll(LineReader lines, const std::vector<ColumnRef>& columns);

}  // namespace paddle_lite
