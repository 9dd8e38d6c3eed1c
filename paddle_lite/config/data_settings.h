// The options that say how data is read and batched, in training and in prediction alike.
#pragma once

#include "paddle_lite/config/config_file.h"

namespace paddle_lite {

// kTest is a config's own test data, and kOther any other file that a model is given.
enum class DataUse : uint8_t { kTrain, kTest, kOther, kStandardInput };

// How to read some text files.
struct ReadOptions {
  DataConfig config;
  // The part of `config` that was set for these very files. The rest is inherited from other data,
  // and gives way if a file plainly has another format or separator.
  DataConfig explicit_config;
  // Whether a blank row among the others is a sample, so that answers line up with their inputs.
  bool keeps_blank_rows = false;
  // Whether each series gives the Backtests before its end, and then the window to forecast from.
  bool cuts_backtests = false;
};

// Merges train_data's options, then test_data's unless the data is trained on, then `overrides`.
// Other data does not inherit the encoding, nor standard input skip_lines: they describe how the
// training files were saved.
ReadOptions ReadingOptions(const ConfigFile& config, DataUse use, const std::string& overrides);

// `requested`, or the config's batch size if that is 0.
int BatchSize(const ConfigFile& config, int requested);

}  // namespace paddle_lite
