#pragma once

#include "paddle_lite/config/config_file.h"

namespace paddle_lite {

// Checks all of a config that is not the model.
void CheckTrainingSettings(const ConfigFile& config);

enum class DataUse : uint8_t { kTrain, kTest, kStandardInput };

// train_data's options; then test_data's, for data that is not trained on; then `overrides`. What
// is typed or piped in has neither the title nor the encoding that the training files were saved
// with.
DataConfig ReadingOptions(const ConfigFile& config, DataUse use, const std::string& overrides);

// `requested`, or the config's if that is 0.
int BatchSize(const ConfigFile& config, int requested);
int BatchesPerStep(const ConfigFile& config);

}  // namespace paddle_lite
