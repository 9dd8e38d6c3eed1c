// Writing a config for a table.
#pragma once

#include <filesystem>
#include <string>

#include "paddle_lite/types/run_options.h"
#include "paddle_lite/types/table_options.h"

namespace paddle_lite {

// Looks at a table's columns, and returns a commented config that predicts the target from the
// others. RunOptions::on_notice hears of columns that are left out. Throws if one looks like a
// leak of the target, and is neither dropped nor trusted.
std::string DraftConfig(const TableOptions& options, const RunOptions& run = {});

// Writes the text to a file, which appears whole or not at all.
void SaveConfig(const std::string& text, const std::filesystem::path& path);

}  // namespace paddle_lite
