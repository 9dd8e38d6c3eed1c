// The options that say how data is read and batched, in training and in prediction alike.
#pragma once

#include "paddle_lite/config/config_file.h"

namespace paddle_lite {

enum class DataUse : uint8_t { kTrain, kTest, kStandardInput };

// train_data's options; then test_data's, for data that is not trained on; then `overrides`. What
// is typed or piped in has neither the title nor the encoding that the training files were saved
// with.
DataConfig ReadingOptions(const ConfigFile& config, DataUse use, const std::string& overrides);

// `requested`, or the config's if that is 0.
int BatchSize(const ConfigFile& config, int requested);

}  // namespace paddle_lite
