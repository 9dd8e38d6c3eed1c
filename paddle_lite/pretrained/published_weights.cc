// A model's present weights, as the published libraries store them.

#include <algorithm>
#include <utility>
#include <vector>

#include "paddle_lite/pretrained/folder_files.h"
#include "paddle_lite/pretrained/tensor_names.h"

namespace paddle_lite {
namespace {

std::vector<float> DownloadParameter(const Network& network, const Node& node,
                                     std::string_view name) {
  const auto found = std::ranges::find(node.spec.parameters, name, &Parameter::name);
  const int parameter = node.parameters[found - node.spec.parameters.begin()];
  return DownloadAsFloats(network.weights[parameter], network.backend);
}

void MergeLora(const Network& network, const Node& node, std::vector<float>& weight) {
  const std::vector<float> a = DownloadParameter(network, node, "lora_A.weight");
  const std::vector<float> b = DownloadParameter(network, node, "lora_B.weight");
  const size_t rank = node.config->lora().rank();
  const size_t cols = a.size() / rank;
  const float scale = node.config->lora().alpha() / static_cast<float>(rank);
  for (size_t i = 0; i < b.size(); ++i) {
    const float factor = scale * b[i];
    const float* from = &a[i % rank * cols];
    float* to = &weight[i / rank * cols];
    for (size_t col = 0; col < cols; ++col) to[col] += factor * from[col];
  }
}

std::vector<float> WithZeroHalf(const std::vector<float>& values, int64_t cols) {
  std::vector<float> wider;
  for (auto row = values.begin(); row != values.end(); row += cols) {
    wider.insert(wider.end(), row, row + cols);
    wider.resize(wider.size() + cols);
  }
  return wider;
}

}  // namespace

Tensor PublishedTensor(const Network& network, const Node& node, size_t id,
                       const TensorRule& rule) {
  const Parameter& parameter = node.spec.parameters.at(id);
  std::vector<float> values = DownloadParameter(network, node, parameter.name);
  if (node.config->has_lora() && parameter.name == "weight") MergeLora(network, node, values);
  Shape shape = parameter.shape;
  if (rule.zero_half() && shape.size() == 2) {
    values = WithZeroHalf(values, shape[1]);
    shape[1] *= 2;
  }
  Tensor tensor = TensorOfFloats(std::move(values), shape);
  if (rule.transposed() && tensor.shape.size() == 2) {
    std::swap(tensor.shape[0], tensor.shape[1]);
    tensor.is_transposed = true;
    tensor = tensor.InMemory();
  }
  tensor.shape.insert(tensor.shape.begin(), std::clamp(rule.unit_axes(), 0, 4), 1);
  return tensor;
}

void AddLayerTensors(const Network& network, const Node& node, const std::string& name,
                     NamedTensors& tensors, const TensorRule& rule) {
  for (size_t i = 0; i < node.parameters.size(); ++i) {
    if (BelongsToLora(node.spec.parameters[i])) continue;
    tensors.emplace_back(name + "." + node.spec.parameters[i].name,
                         PublishedTensor(network, node, i, rule));
  }
}

NamedTensors PublishedTensors(const Network& network, const PublishedSource& source, bool of_head) {
  const Graph& graph = network.graph;
  const std::string& prefix = source.layer_prefix();
  NamedTensors tensors;
  for (const Node& node : graph.nodes()) {
    for (size_t i = 0; node.name().starts_with(prefix) && i < node.parameters.size(); ++i) {
      const Parameter& parameter = node.spec.parameters[i];
      const std::optional<PublishedName> theirs = FindPublishedName(
          source.architecture(), node.name().substr(prefix.size()) + "." + parameter.name);
      if (!theirs || theirs->rule->in_head() != of_head || BelongsToLora(parameter)) continue;
      // transformers ties a head to its embedding table by itself.
      if (of_head && graph.node(graph.parameters()[node.parameters[i]].owner).traits.is_embedding)
        continue;
      tensors.emplace_back(theirs->name, PublishedTensor(network, node, i, *theirs->rule));
    }
  }
  return tensors;
}

}  // namespace paddle_lite
