#pragma once

#include <filesystem>

#include "paddle_lite/network/executor.h"

namespace paddle_lite {

// Writes the LoRA matrices of a published model as an adapter of peft. The folder must be new or
// empty.
void ExportAdapter(const Network& network, const std::filesystem::path& folder,
                   const Notice& notice);

}  // namespace paddle_lite
