#pragma once

#include "paddle_lite/config/config_file.h"

namespace paddle_lite {

// Checks all of a config that is not the model.
void CheckTrainingSettings(const ConfigFile& config);

// `requested`, or the config's if that is 0.
int BatchSize(const ConfigFile& config, int requested);

}  // namespace paddle_lite
