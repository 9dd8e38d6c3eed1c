// Loading weights for inference, where they are only read.
#pragma once

#include <cstdint>

#include "paddle_lite/model/model_file.h"

namespace paddle_lite {

// Reads the file into memory if most of it can be used there as it is. Otherwise it stays on disk,
// and each tensor is read straight into its own place. Either way the weights are held only once.
ModelFile OpenForServing(const std::filesystem::path& path, const RunOptions& run);

// All of the graph's weights, in as little memory as possible. If the file is in memory, they use
// it in place where they can, and float16 embedding tables stay float16.
Weights ServeWeights(const ModelFile& file, const Graph& graph, Backend& backend, uint64_t seed);

}  // namespace paddle_lite
