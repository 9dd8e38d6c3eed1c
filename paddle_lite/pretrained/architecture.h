// An architecture is a template: a config whose parameters are filled from a model's config.json.
#pragma once

#include <memory>

#include "paddle_lite/config/config_file.h"
#include "paddle_lite/pretrained/model_folder.h"

namespace paddle_lite {

// Fills a template from `settings`, which is config.json with the values that are derived from the
// other files. The template is the file `own_template` if that is given, or else the folder's
// architecture.prototxt, or else the built-in one for the model's type.
std::shared_ptr<const ConfigFile> FillArchitecture(const ModelFolder& folder, const Json& settings,
                                                   std::filesystem::path own_template);

}  // namespace paddle_lite
