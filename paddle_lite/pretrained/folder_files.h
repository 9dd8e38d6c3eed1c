// An exported folder is gathered in memory first, so that a refusal leaves nothing behind.
#pragma once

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

// The LoRA matrices of a published model, and any head or sentence modules that follow it.
FolderFiles GatherAdapter(const ExportedModel& model, const Notice& notice);

}  // namespace paddle_lite
