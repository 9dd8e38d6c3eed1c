// The `pretrained` layer, which stands for a whole published model inside a config.
#pragma once

#include <memory>

#include "paddle_lite/config/config_file.h"
#include "paddle_lite/types/config_options.h"

namespace paddle_lite {

// Replaces each `pretrained` layer by its model's own layers, whose names get that layer's name in
// front. The result carries their tensors, for training to start from. A config without such a
// layer is returned as it is.
std::shared_ptr<const ConfigFile> InsertPublishedModels(std::shared_ptr<const ConfigFile> config,
                                                        const ConfigOptions& options);

}  // namespace paddle_lite
