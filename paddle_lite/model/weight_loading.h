// Copying a file's tensors into a network's parameters, as PyTorch's load_state_dict does.
#pragma once

#include <optional>
#include <set>
#include <utility>

#include "paddle_lite/model/model_file.h"
#include "paddle_lite/model/stored_weight.h"
#include "paddle_lite/network/executor.h"
#include "paddle_lite/types/run_options.h"
#include "paddle_lite/types/training.h"

namespace paddle_lite {

// The vocabularies that grew in fine-tuning, each as (its size in the initial model, its size now).
using GrownCounts = std::set<std::pair<int64_t, int64_t>>;

// The file's weight for a parameter, after checking its shape and type. Another shape is an error,
// unless its first axis is a vocabulary that has `grown`. A missing weight is an error if it is
// `required` and predictions depend on it.
std::optional<StoredWeight> FindStoredWeight(const ModelFile& file, const Graph& graph,
                                             size_t parameter, bool required,
                                             const GrownCounts& grown = {});

// Copies in the parameters that the file has, and initialises the others. With `strict`, a missing
// parameter is an error. Packed weights count as loaded already; see PackFrozenWeights.
LoadReport LoadWeights(const ModelFile& file, const Network& network, Weights& weights, bool strict,
                       const GrownCounts& grown = {});

// All of the graph's weights, for inference. Those that layers allow it for are packed as they come
// from the file, and keep their format. So they are in memory once, and no product packs them
// again.
Weights ServeWeights(const ModelFile& file, const Graph& graph, Backend& backend,
                     const RunOptions& run);

// For training: replaces the frozen weights that can be packed by the file's. Call LoadWeights
// afterwards, for the others.
void PackFrozenWeights(const ModelFile& file, const Network& network, Weights& weights,
                       const GrownCounts& grown = {});

}  // namespace paddle_lite
