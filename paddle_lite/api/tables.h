// Writing a config for a table.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "paddle_lite/api/run_options.h"

namespace paddle_lite {

struct TableOptions {
  enum class Task : uint8_t { kAuto, kClassification, kRegression };

  std::string train_data;  // A comma-separated list of files.
  std::string target;      // The name of the column to predict.
  Task task = Task::kAuto;
  // The folder that the config will lie in, where its relative data paths start.
  std::filesystem::path folder = ".";
};

// Looks at a table's columns, and returns a commented config that predicts the target from the
// others. RunOptions::on_notice hears of columns that are left out or that give the target away.
std::string DraftConfig(const TableOptions& options, const RunOptions& run = {});

// Writes the text to a file, which appears whole or not at all.
void SaveConfig(const std::string& text, const std::filesystem::path& path);

}  // namespace paddle_lite
