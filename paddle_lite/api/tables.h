// Writing a config for a table.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "paddle_lite/types/run_options.h"

namespace paddle_lite {

struct TableOptions {
  enum class Task : uint8_t { kAuto, kClassification, kRegression };

  std::string train_data;  // A comma-separated list of files.
  std::string target;      // The name of the column to predict.
  Task task = Task::kAuto;
  // The folder that the config will lie in, where its relative data paths start.
  std::filesystem::path folder = ".";
  std::string group = {};  // A column whose groups of rows are held out whole. It is no input.
  std::vector<std::string> drop = {};   // Columns to leave out.
  std::vector<std::string> trust = {};  // Columns that are fair, though they give the target away.

  // Above 0, the config forecasts the target for this many steps. Empty columns are looked for.
  int horizon = 0;
  std::string time = {};
  std::vector<std::string> series = {};  // The columns that together name a row's series.
  std::vector<std::string> known = {};   // Columns whose future is known.
};

// Looks at a table's columns, and returns a commented config that predicts the target from the
// others. RunOptions::on_notice hears of columns that are left out. Throws if one looks like a
// leak of the target, and is neither dropped nor trusted.
std::string DraftConfig(const TableOptions& options, const RunOptions& run = {});

// Writes the text to a file, which appears whole or not at all.
void SaveConfig(const std::string& text, const std::filesystem::path& path);

}  // namespace paddle_lite
