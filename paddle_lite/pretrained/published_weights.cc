#include "paddle_lite/pretrained/published_weights.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

namespace paddle_lite {
namespace {

std::vector<float> DownloadParameter(const Network& network, const Node& node,
                                     std::string_view name) {
  const auto found = std::ranges::find(node.spec.parameters, name, &Parameter::name);
  std::vector<float> values;
  values.reserve(ElementCount(found->shape));
  DownloadInPieces(network.weights[node.parameters[found - node.spec.parameters.begin()]],
                   network.backend, [&](int64_t, std::span<const float> piece) {
                     values.insert(values.end(), piece.begin(), piece.end());
                   });
  return values;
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

std::vector<float> TransposedValues(const std::vector<float>& values, size_t rows, size_t cols) {
  std::vector<float> transposed(values.size());
  for (size_t row = 0; row < rows; ++row) {
    for (size_t col = 0; col < cols; ++col) transposed[col * rows + row] = values[row * cols + col];
  }
  return transposed;
}

}  // namespace

Tensor PublishedTensor(const Network& network, const Node& node, size_t id,
                       const TensorRule& rule) {
  const Parameter& parameter = node.spec.parameters.at(id);
  const auto values =
      std::make_shared<std::vector<float>>(DownloadParameter(network, node, parameter.name));
  if (node.config->has_lora() && parameter.name == "weight") MergeLora(network, node, *values);
  Shape shape = parameter.shape;
  if (rule.transposed() && shape.size() == 2) {
    *values = TransposedValues(*values, shape[0], shape[1]);
    std::swap(shape[0], shape[1]);
  }
  shape.insert(shape.begin(), std::clamp(rule.unit_axes(), 0, 4), 1);
  return {ElementType::kF32, shape, reinterpret_cast<const char*>(values->data()), values};
}

}  // namespace paddle_lite
