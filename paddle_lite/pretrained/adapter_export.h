#pragma once

#include <filesystem>
#include <string>

#include "paddle_lite/pretrained/exported_model.h"

namespace paddle_lite {

// Writes the LoRA matrices of a published model, and any head or sentence modules that follow it,
// as an adapter of peft. The folder must be new or empty. Returns the Python lines that load it.
std::string ExportAdapter(const ExportedModel& model, const std::filesystem::path& folder,
                          const Notice& notice);

}  // namespace paddle_lite
