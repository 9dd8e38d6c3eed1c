#pragma once

#include <filesystem>
#include <string>

#include "paddle_lite/pretrained/exported_model.h"

namespace paddle_lite {

// Writes the published model, with its present weights, as a folder that its own library opens.
// The layers after it become that library's head, or sentence-transformers' modules; any other
// layer is an error. An adapter of peft has only the LoRA matrices of the published weights. The
// folder must be new or empty, and gets all its files or none. Returns the Python lines that load
// it.
std::string ExportPublishedFolder(const ExportedModel& model, bool as_adapter,
                                  const std::filesystem::path& folder, const Notice& notice);

}  // namespace paddle_lite
