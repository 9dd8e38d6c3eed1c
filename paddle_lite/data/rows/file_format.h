// Decides whether a text file is CSV, JSON or plain lines.
#pragma once

#include <filesystem>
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

}  // namespace paddle_lite
