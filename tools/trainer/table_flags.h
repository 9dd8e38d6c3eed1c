#pragma once

#include <filesystem>
#include <string>

#include "tools/trainer/command.h"

DECLARE_string(group);
DECLARE_string(drop);
DECLARE_string(trust);
DECLARE_string(target);
DECLARE_string(task);

namespace paddle_lite::trainer {

// The config for --train_data, --target and --task, which is to be saved as `path`.
std::string DraftConfigFromFlags(const std::filesystem::path& path);

}  // namespace paddle_lite::trainer
