// A model's present weights, as the published libraries store them.
#pragma once

#include <string>
#include <vector>

#include "paddle_lite/io/safetensors.h"
#include "paddle_lite/network/executor.h"

namespace paddle_lite {

// Whether the parameter is one of those that `lora` adds to a layer.
inline bool BelongsToLora(const Parameter& parameter) {
  return parameter.name.starts_with("lora_");
}

// The node's parameter number `id` in float32, laid out as `rule` says. If the node has LoRA, its
// weight comes with that merged in.
Tensor PublishedTensor(const Network& network, const Node& node, size_t id,
                       const TensorRule& rule = {});

// Appends all of the node's parameters, as `name`.weight and so on.
void AddLayerTensors(const Network& network, const Node& node, const std::string& name,
                     NamedTensors& tensors, const TensorRule& rule = {});

// The tensors of the source's head, or all its others, without the base_prefix.
NamedTensors PublishedTensors(const Network& network, const PublishedSource& source, bool of_head);

Tensor TensorOfFloats(std::vector<float> values, Shape shape);

}  // namespace paddle_lite
