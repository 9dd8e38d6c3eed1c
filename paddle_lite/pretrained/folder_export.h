#pragma once

#include <filesystem>

#include "paddle_lite/network/executor.h"

namespace paddle_lite {

// Writes the published model behind node `output`, with its present weights, as a folder that its
// own library opens. The layers after it become that library's head, or sentence-transformers'
// modules; any other layer is an error. The folder must be new or empty.
void ExportPublishedFolder(const Network& network, int output, const std::filesystem::path& folder,
                           const Notice& notice);

}  // namespace paddle_lite
