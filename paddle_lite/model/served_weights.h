// Loading weights that will only be read. Those that layers allow it for are packed as they come
// from the file, and keep their format. So they are in memory once, and no product packs them
// again.

#pragma once

#include "paddle_lite/model/weight_loading.h"

namespace paddle_lite {

// All of the graph's weights, for inference.
Weights ServeWeights(const ModelFile& file, const Graph& graph, Backend& backend,
                     const RunOptions& run);

// For training: replaces the frozen weights that can be packed by the file's. Call LoadWeights
// afterwards, for the others.
void PackFrozenWeights(const ModelFile& file, const Network& network, Weights& weights,
                       const GrownCounts& grown = {});

}  // namespace paddle_lite
