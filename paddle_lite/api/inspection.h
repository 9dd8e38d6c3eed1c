// For authors of layers: the registered types, and a check of their gradients.
#pragma once

#include <string>
#include <vector>

#include "paddle_lite/api/config.h"
#include "paddle_lite/types/layer_info.h"
#include "paddle_lite/types/run_options.h"

namespace paddle_lite {

// Compares the backward pass with finite differences on a small random batch, like
// torch.autograd.gradcheck.
std::vector<GradientCheck> CheckGradients(const Config& config, const RunOptions& run = {});

std::vector<std::string> LayerTypes();
LayerTypeInfo DescribeLayerType(const std::string& type);

}  // namespace paddle_lite
