#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "paddle_lite/network/executor.h"

namespace paddle_lite::onnx {

// Writes a graph whose outputs are the named layers or, by default, the model's outputs. Each layer
// writes its own nodes, in Layer::ExportOnnx.
void WriteModel(const Network& network, const std::vector<std::string>& layers,
                const std::filesystem::path& path);

}  // namespace paddle_lite::onnx
