#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "paddle_lite/model/model_state.h"

namespace paddle_lite::onnx {

// Writes a graph whose outputs are the named layers or, by default, the model's outputs. Each layer
// writes its own nodes, in Layer::ExportOnnx.
void WriteModel(const SharedModel& model, const std::vector<std::string>& layers,
                const std::filesystem::path& path);

}  // namespace paddle_lite::onnx
