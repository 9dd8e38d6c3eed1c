// What a model keeps of the published files that it came from.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "paddle_lite/pretrained/model_folder.h"
#include "proto/pretrained_config.pb.h"

namespace paddle_lite {

inline constexpr const char* kGenerationFile = "generation_config.json";

// Copies the folder's files of settings.
void RecordSourceFiles(const ModelFolder& folder, bool is_language_model, PublishedSource& source);

// Null if the source has no such file.
const PublishedFile* FindSourceFile(const PublishedSource& source, std::string_view name);

// ORG/NAME for a snapshot in huggingface_hub's cache. Empty for any other path.
std::string HubNameOf(const std::filesystem::path& folder);

}  // namespace paddle_lite
