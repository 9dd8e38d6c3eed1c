// The reader of each format. OpenRows chooses among them.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "paddle_lite/data/rows/row_reader.h"

namespace paddle_lite {

// AUTO if the file's extension names no format.
DataConfig::Format FormatOfEnding(const std::filesystem::path& path);

// A format that was set for this file always holds. One that is inherited from the training data
// holds unless the file plainly has another. Otherwise the extension decides, and then the first
// line. Never returns AUTO.
DataConfig::Format ChooseFormat(const std::filesystem::path& path, LineReader& lines,
                                const ReadOptions& options, const std::vector<ColumnRef>& columns,
                                const Notice& notice);

// Reads CSV or TSV.
std::unique_ptr<RowReader> OpenCsv(LineReader lines, const ReadOptions& options,
                                   const std::vector<ColumnRef>& columns, const Notice& notice);

// Reads one row from each JSON object. The objects may stand one on each line (JSON Lines), in one
// array, or pretty-printed one after another. Only one object is in memory at a time.
//
// A row of a table may lack a key that another row has. `reopen` gives the lines from the start
// again, to look for such keys; it is null for a pipe.
std::unique_ptr<RowReader> OpenJson(LineReader lines, const DataConfig& options,
                                    const std::vector<ColumnRef>& columns,
                                    std::function<LineReader()> reopen);

// Reads a word on each line, and a sentence as a row, in which each field is a list. A label column
// gets the tags and another column the words, unless it has a position or the name of a CoNLL-U
// field.
std::unique_ptr<RowReader> OpenConll(LineReader lines, const std::vector<ColumnRef>& columns);

inline constexpr std::string_view kLabelPrefix = "__label__";

// Whether a line looks like a row of a table. In prose, a space follows each comma.
bool LooksLikeFields(std::string_view line);

// Reads one text from each line, as fastText does: the words that start with `__label__` are its
// labels. Unless `is_format_explicit`, it warns if an early line looks like a table's.
std::unique_ptr<RowReader> OpenTextLines(LineReader lines, const std::vector<ColumnRef>& columns,
                                         bool is_format_explicit, const Notice& notice);

// Reads a file as running text, with one row for each window of tokens. A shifted column, which is
// the target, gets kListMark and then the window that starts one token later. If there is such a
// column, the file's last token appears only in it.
std::unique_ptr<RowReader> OpenWindows(LineReader lines, const std::vector<ColumnRef>& columns);

}  // namespace paddle_lite
