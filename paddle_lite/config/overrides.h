#pragma once

#include <memory>
#include <string>

#include "paddle_lite/config/config_file.h"

namespace paddle_lite {

// The config with the options of `overrides` in place of its own; see ConfigOptions::overrides. An
// error in one of those options is shown in that text.
std::shared_ptr<const ConfigFile> WithOverrides(std::shared_ptr<const ConfigFile> config,
                                                const std::string& overrides);

}  // namespace paddle_lite
