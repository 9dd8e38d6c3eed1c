#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/network/graph.h"

namespace paddle_lite {

using NamedMatrices = std::map<std::string, Matrix>;

// The values of a graph's parameters, on one device. Those of a model that is served may be
// read-only, and its tables float16.
class Weights {
 public:
  Weights() = default;
  // They are undefined until they are initialised or loaded.
  Weights(const Graph& graph, Backend& backend);

  const Matrix& operator[](size_t parameter) const { return values_.at(parameter).matrix; }

  // Gives the next parameter its memory.
  void Append(OwnedMatrix value) { values_.push_back(std::move(value)); }
  // From those of an equal graph, which `backend` can read.
  void CopyFrom(const Weights& other, Backend& backend);

  void Initialize(const Graph& graph, Backend& backend, uint64_t seed);
  // Parameters go in order, since one may start from those before it.
  void Initialize(const Graph& graph, size_t parameter, Backend& backend, uint64_t seed);

  // A node's parameters, by ParameterId.
  std::vector<Matrix> Of(const Node& node) const;

 private:
  std::vector<OwnedMatrix> values_;
};

// A matrix of a parameter's size. If memory runs out, the error names the parameter.
OwnedMatrix NewMatrixLike(const GraphParameter& parameter, Backend& backend,
                          DType dtype = DType::kFloat32);

// Calls body(number of its first element, piece) for pieces of a parameter, so that a large table
// is never held twice.
void ForEachPiece(const Matrix& parameter, const std::function<void(int64_t, const Matrix&)>& body);
// The same with their values, on the host and as floats.
void DownloadInPieces(const Matrix& parameter, Backend& backend,
                      const std::function<void(int64_t, std::span<const float>)>& body);

}  // namespace paddle_lite
