// An exported folder is gathered in memory first, so that a refusal leaves nothing behind.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "base/json.h"
#include "paddle_lite/io/safetensors.h"
#include "paddle_lite/pretrained/exported_model.h"

namespace paddle_lite {

inline constexpr const char* kWeightsFile = "model.safetensors";

// Each is by the file's path within the folder.
struct FolderFiles {
  std::map<std::string, Json> settings;
  std::map<std::string, std::string> texts;
  std::map<std::string, NamedTensors> tensors;
};

// Writes what `gather` returns and a README.md, all or nothing. The folder must be new or empty.
// Returns the README's Python lines.
std::string WriteNewFolder(const ExportedModel& model, const std::filesystem::path& folder,
                           const std::function<FolderFiles()>& gather);

}  // namespace paddle_lite
