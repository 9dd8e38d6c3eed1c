#pragma once

#include "paddle_lite/config/data_settings.h"

namespace paddle_lite {

// Checks every part of a config except the `model` block.
void CheckTrainingSettings(const ConfigFile& config);

int BatchesPerStep(const ConfigFile& config);

// A model's config without its data paths, so that a model that was just trained behaves like one
// that was saved and loaded.
std::shared_ptr<const ConfigFile> ConfigToTrainAgain(const ConfigFile& config);
// Makes the validation split hold out whole groups of a column, unless `group` is empty.
std::shared_ptr<const ConfigFile> WithGroup(const ConfigFile& config, const std::string& group);

}  // namespace paddle_lite
