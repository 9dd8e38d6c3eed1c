// A model's present weights, as the published libraries store them.
#pragma once

#include <string>

#include "paddle_lite/io/tensor.h"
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

}  // namespace paddle_lite
