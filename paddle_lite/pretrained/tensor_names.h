// Matches our parameters with a published model's tensors, by the rules of its architecture.
#pragma once

#include <optional>
#include <string>

#include "paddle_lite/network/graph.h"

namespace paddle_lite {

struct PublishedName {
  std::string name;  // Without the architecture's base_prefix.
  const TensorRule* rule;
};

// Absent if no rule matches the parameter.
std::optional<PublishedName> FindPublishedName(const ArchitectureConfig& architecture,
                                               const std::string& parameter);

// What transformers calls the layer whose tensors have this name in a file. peft's adapters use it.
std::string ModuleNameOf(const ArchitectureConfig& architecture, std::string name);

// Adds to `ours` the published tensor for each of the graph's parameters that it lacks. It is an
// error if one is missing or has another shape, or if a published tensor is left over.
void RenameTensors(const ArchitectureConfig& architecture, const Graph& graph,
                   const TensorMap& published, TensorMap& ours);

}  // namespace paddle_lite
