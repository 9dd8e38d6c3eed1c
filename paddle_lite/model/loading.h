#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "paddle_lite/model/model_file.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/types/config_options.h"

namespace paddle_lite {

// Parses a config, applies its overrides, and takes in the published models that it names.
std::shared_ptr<const ConfigFile> ParseConfig(std::string text, const std::filesystem::path& origin,
                                              const ConfigOptions& options = {});

// `path` is a model file, or a folder with a published model.
SharedModel LoadModel(const std::filesystem::path& path, const RunOptions& run);
// Takes only the weights from `file`.
SharedModel LoadModel(const ConfigFile& config, const ModelFile& file, const RunOptions& run);
SharedModel LoadPublishedModel(const std::filesystem::path& path, const PublishedOptions& options,
                               const RunOptions& run);

}  // namespace paddle_lite
