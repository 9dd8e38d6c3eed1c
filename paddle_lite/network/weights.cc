#include "paddle_lite/network/weights.h"

#include <algorithm>

#include "math/half.h"
#include "math/philox.h"

namespace paddle_lite {

OwnedMatrix NewMatrixLike(const GraphParameter& parameter, Backend& backend, DType dtype) {
  try {
    return backend.NewMatrix(parameter.declared->rows(), parameter.declared->cols(), dtype);
  } catch (const Error& error) {
    Fail("parameter \"{}\" of shape {}: {}", parameter.name, ToString(parameter.declared->shape),
         error.what());
  }
}

void ForEachPiece(const Matrix& parameter,
                  const std::function<void(int64_t, const Matrix&)>& body) {
  constexpr int64_t kPieceSize = 1 << 16;
  const Matrix flat = parameter.InRowsOf(parameter.size());
  for (int64_t first = 0; first < flat.cols(); first += kPieceSize)
    body(first, flat.Columns(first, std::min(kPieceSize, flat.cols() - first)));
}

void DownloadInPieces(const Matrix& parameter, Backend& backend,
                      const std::function<void(int64_t, std::span<const float>)>& body) {
  std::vector<float> floats;
  ForEachPiece(parameter, [&](int64_t first, const Matrix& piece) {
    floats.resize(piece.size());
    if (piece.dtype() == DType::kFloat16) {
      std::ranges::transform(backend.Download<Half>(piece), floats.begin(),
                             [](Half value) { return static_cast<float>(value); });
    } else {
      backend.Download(piece, std::as_writable_bytes(std::span(floats)));
    }
    body(first, floats);
  });
}

Weights::Weights(const Graph& graph, Backend& backend) {
  for (const GraphParameter& parameter : graph.parameters()) {
    values_.push_back(NewMatrixLike(parameter, backend));
  }
}

void Weights::CopyFrom(const Weights& other, Backend& backend) {
  for (size_t parameter = 0; parameter < values_.size(); ++parameter) {
    const Matrix flat = (*this)[parameter].InRowsOf((*this)[parameter].size());
    DownloadInPieces(other[parameter], backend, [&](int64_t first, std::span<const float> values) {
      backend.Upload(std::as_bytes(values), flat.Columns(first, std::ssize(values)));
    });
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
