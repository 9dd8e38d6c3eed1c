#pragma once

#include "paddle_lite/config/data_settings.h"

namespace paddle_lite {

// Checks all of a config that is not the model.
void CheckTrainingSettings(const ConfigFile& config);

int BatchesPerStep(const ConfigFile& config);

}  // namespace paddle_lite
