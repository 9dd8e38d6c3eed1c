// Writing a model file.
#pragma once

#include <filesystem>

#include "paddle_lite/io/safetensors.h"
#include "paddle_lite/network/weights.h"
#include "paddle_lite/types/model_options.h"

namespace paddle_lite {

// Passes `body` the whole of a tensor that is divided among ranks, in pieces. A table's pieces are
// whole rows.
using GatherTensor = std::function<void(const std::string& name,
                                        const std::function<void(std::span<const float>)>& body)>;

// What a checkpoint or an export holds besides its model.
struct ModelExtras {
  NamedMatrices matrices;  // Floats on the model's device. Each is stored as a flat tensor.
  NamedTensors tensors;
  GatherTensor gather = {};  // Needed if a weight or a matrix is only a slice.
  Metadata metadata = {};
};

// Throws, and leaves any earlier file as it was, if the file could not be loaded again or if a
// weight is not finite in that precision.
void WriteModelFile(const std::filesystem::path& path, const Graph& graph, const Weights& weights,
                    Backend& backend, Precision precision = Precision::kFloat32,
                    const ModelExtras& extras = {});

// Throws if the model's file would pass one of the limits that loading checks. It looks only at
// names and shapes, so it can be called before training.
void RequireLoadableOnceSaved(const Graph& graph, const ModelExtras& extras = {});

}  // namespace paddle_lite
