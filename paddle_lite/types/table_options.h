#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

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

}  // namespace paddle_lite
