#include "paddle_lite/network/weights.h"

#include "math/philox.h"

namespace paddle_lite {

OwnedMatrix NewMatrixLike(const GraphParameter& parameter, Backend& backend) {
  try {
    return backend.NewMatrix(parameter.declared->rows(), parameter.declared->cols());
  } catch (const Error& error) {
    Fail("parameter \"{}\" of shape {}: {}", parameter.name, ToString(parameter.declared->shape),
         error.what());
  }
}

Weights::Weights(const Graph& graph, Backend& backend) {
  for (const GraphParameter& parameter : graph.parameters()) {
    values_.push_back(NewMatrixLike(parameter, backend));
  }
}

void Weights::Initialize(const Graph& graph, Backend& backend, uint64_t seed) {
  for (size_t parameter = 0; parameter < values_.size(); ++parameter) {
    Initialize(graph, parameter, backend, seed);
  }
}

void Weights::Initialize(const Graph& graph, size_t parameter, Backend& backend, uint64_t seed) {
  const GraphParameter& described = graph.parameters()[parameter];
  described.declared->initializer({backend, RandomKey(seed, "parameter " + described.name),
                                   (*this)[parameter], Of(graph.node(described.owner))});
}

std::vector<Matrix> Weights::Of(const Node& node) const {
  std::vector<Matrix> matrices;
  matrices.reserve(node.parameters.size());
  for (const int parameter : node.parameters) matrices.push_back((*this)[parameter]);
  return matrices;
}

}  // namespace paddle_lite
