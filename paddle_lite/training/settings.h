#pragma once

#include "paddle_lite/config/data_settings.h"

namespace paddle_lite {

// Checks every part of a config except the `model` block.
void CheckTrainingSettings(const ConfigFile& config);

int BatchesPerStep(const ConfigFile& config);

}  // namespace paddle_lite
