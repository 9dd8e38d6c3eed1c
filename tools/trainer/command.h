#pragma once

#include <gflags/gflags.h>

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "base/escape.h"
#include "paddle_lite/paddle_lite.h"

// The flags that several commands take. A flag that only one command takes is defined in that
// command's file.
DECLARE_string(config);
DECLARE_string(model);
DECLARE_string(train_data);
DECLARE_string(test_data);
DECLARE_string(input);
DECLARE_string(output);
DECLARE_bool(overwrite);
DECLARE_string(candidates);
DECLARE_int32(batch_size);
DECLARE_int32(k);
DECLARE_int32(threads);
DECLARE_string(plugin);
DECLARE_string(keep);
DECLARE_string(exclude);
DECLARE_string(index);
DECLARE_int32(ef);
DECLARE_bool(json);

namespace paddle_lite::trainer {

using Json = nlohmann::ordered_json;

// What a command prints to standard output when it succeeds: `json` with --json, and `text`
// otherwise.
struct Result {
  Json json;
  std::string text;
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<std::string> required_flags;
  std::vector<std::string> optional_flags;
  std::string operand;  // The name of its positional argument, if it takes one.
  Result (*run)(const std::string& operand);
};

Command InitCommand();
Command TrainCommand();
Command TestCommand();
Command PredictCommand();
Command GenerateCommand();
Command NearestCommand();
Command IndexCommand();
Command ServeCommand();
Command DownloadCommand();
Command ExportCommand();
Command TimeCommand();
Command CheckCommand();
Command LayersCommand();

// The flags that every command takes.
const std::vector<std::string>& CommonFlags();
RunOptions RunOptionsFromFlags();

// Prints a line of progress to standard error, with any control characters escaped.
void Log(std::string_view line);

bool WasGiven(const char* flag);
std::vector<std::string> SplitAtCommas(const std::string& joined);
std::vector<std::string> LayersFromFlag();

ConfigOptions ConfigOptionsFromFlags();
// Loads --config, and downloads the published models that it or --pretrained names.
Config LoadConfigFromFlags();
// Loads --model. If --config is given, the network comes from there, and only the weights from
// --model.
Model LoadModelFromFlags();

// Compact JSON, followed by a newline.
std::string ToLine(const Json& json);
Json ToJson(const Evaluation& evaluation);
// "test loss 0.3012  accuracy 0.8961"
std::string ToText(const Evaluation& evaluation);

// Lays out rows as aligned columns. `right_aligned` lists the columns that hold numbers.
std::string FormatTable(std::vector<std::vector<std::string>> rows,
                        const std::vector<size_t>& right_aligned = {});

}  // namespace paddle_lite::trainer
