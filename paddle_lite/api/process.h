// What belongs to the whole process, and not to one model: its layer types and its use of OpenBLAS.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "paddle_lite/api/config.h"
#include "paddle_lite/types/layer_info.h"
#include "paddle_lite/types/run_options.h"

namespace paddle_lite {

// Registers the layers of a shared library, which stays loaded. Call it before other threads use
// paddle_lite.
void LoadPlugin(const std::filesystem::path& path);

// The built-in types, and those of the plugins that have been loaded.
std::vector<std::string> LayerTypes();
LayerTypeInfo DescribeLayerType(const std::string& type);

// For authors of layers: compares the backward pass with finite differences on a small random
// batch, like torch.autograd.gradcheck.
std::vector<GradientCheck> CheckGradients(const Config& config, const RunOptions& run = {});

// Very large matrix multiplications use OpenBLAS, which paddle_lite sets to one thread for the
// whole process. With false, paddle_lite's own kernels do them, and OpenBLAS is never called.
void UseOpenBlas(bool use);

}  // namespace paddle_lite
