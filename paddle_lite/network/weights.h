#pragma once

#include <vector>

#include "paddle_lite/network/graph.h"

namespace paddle_lite {

// The values of a graph's parameters, on one device.
class Weights {
 public:
  // They are undefined until they are initialised or loaded.
  Weights(const Graph& graph, Backend& backend);

  const Matrix& operator[](size_t parameter) const { return values_.at(parameter).matrix; }

  void Initialize(const Graph& graph, Backend& backend, uint64_t seed);
  // Parameters go in order, since one may start from those before it.
  void Initialize(const Graph& graph, size_t parameter, Backend& backend, uint64_t seed);

  // A node's parameters, by ParameterId.
  std::vector<Matrix> Of(const Node& node) const;

 private:
  std::vector<OwnedMatrix> values_;
};

// A matrix of a parameter's size. If memory runs out, the error names the parameter.
OwnedMatrix NewMatrixLike(const GraphParameter& parameter, Backend& backend);

}  // namespace paddle_lite
