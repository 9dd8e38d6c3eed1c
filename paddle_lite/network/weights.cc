#include "paddle_lite/network/weights.h"

#include <algorithm>

#include "math/philox.h"
#include "math/weight_codec.h"

namespace paddle_lite {
namespace {

constexpr int64_t kPieceSize = 1 << 16;

}  // namespace

int64_t RowsInPiece(int64_t cols) { return RoundUp(kPieceSize / (cols + 1) + 1, kPanelRows); }

OwnedMatrix NewMatrixLike(const GraphParameter& parameter, Backend& backend) {
  return NewMatrixFor(parameter, parameter.declared->rows(), parameter.declared->cols(), backend);
}

OwnedMatrix NewMatrixFor(const GraphParameter& parameter, int64_t rows, int64_t cols,
                         Backend& backend) {
  try {
    return backend.NewMatrix(rows, cols);
  } catch (const Error& error) {
    Fail("parameter \"{}\" of shape {}: {}", parameter.name, ToString(parameter.declared->shape),
         error.what());
  }
}

void ForEachPiece(const Matrix& parameter,
                  const std::function<void(int64_t, const Matrix&)>& body) {
  const Matrix flat = parameter.InRowsOf(parameter.size());
  for (int64_t first = 0; first < flat.cols(); first += kPieceSize)
    body(first, flat.Columns(first, std::min(kPieceSize, flat.cols() - first)));
}

void DownloadInPieces(const Matrix& parameter, Backend& backend,
                      const std::function<void(int64_t, std::span<const float>)>& body) {
  const int64_t cols = parameter.cols();
  Matrix packed = parameter;
  std::vector<std::byte> host_copy;
  if (parameter.is_packed() && parameter.device() != Device::kCpu) {
    host_copy.resize(parameter.bytes());
    backend.Download(parameter, host_copy);
    packed = {host_copy.data(), parameter.rows(), cols, parameter.packing(), Device::kCpu};
  }
  std::vector<float> floats;
  for (int64_t first = 0; first < parameter.rows(); first += RowsInPiece(cols)) {
    const int64_t rows = std::min(RowsInPiece(cols), parameter.rows() - first);
    floats.resize(rows * cols);
    if (parameter.is_packed()) {
      for (int64_t row = 0; row < rows; ++row) UnpackRow(packed, first + row, &floats[row * cols]);
    } else {
      backend.Download(parameter.Rows(first, rows), std::as_writable_bytes(std::span(floats)));
    }
    body(first * cols, floats);
  }
}

std::vector<float> DownloadAsFloats(const Matrix& parameter, Backend& backend) {
  std::vector<float> values;
  values.reserve(parameter.size());
  DownloadInPieces(parameter, backend, [&](int64_t, std::span<const float> piece) {
    values.insert(values.end(), piece.begin(), piece.end());
  });
  return values;
}

Weights::Weights(const Graph& graph, Backend& backend, TableSlices slices)
    : slices_(std::move(slices)) {
  values_.reserve(graph.parameters().size());
  for (size_t i = 0; i < graph.parameters().size(); ++i)
    values_.push_back(NewLike(graph, i, backend));
}

std::optional<Slice> Weights::SliceOf(size_t parameter) const {
  const auto found = slices_.find(parameter);
  return found == slices_.end() ? std::nullopt : std::optional(found->second);
}

OwnedMatrix Weights::NewLike(const Graph& graph, size_t parameter, Backend& backend) const {
  const GraphParameter& described = graph.parameters()[parameter];
  const std::optional<Slice> slice = SliceOf(parameter);
  const int64_t cols = described.declared->cols();
  return slice ? NewMatrixFor(described, slice->held() / cols, cols, backend)
               : NewMatrixLike(described, backend);
}

void Weights::CopyFrom(const Weights& other, Backend& backend) {
  for (size_t parameter = 0; parameter < values_.size(); ++parameter) {
    if (other[parameter].is_packed()) {
      values_[parameter] = other.values_[parameter];
      continue;
    }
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
  const std::optional<Slice> slice = SliceOf(parameter);
  const int64_t cols = (*this)[parameter].cols();
  described.declared->initializer({backend, RandomKey(seed, "parameter " + described.name),
                                   (*this)[parameter], Of(graph.node(described.owner)),
                                   slice ? slice->own.begin / cols : 0,
                                   slice ? slice->period / cols : 1});
}

std::vector<Matrix> Weights::Of(const Node& node) const {
  std::vector<Matrix> matrices;
  matrices.reserve(node.parameters.size());
  for (const int parameter : node.parameters) matrices.push_back((*this)[parameter]);
  return matrices;
}

}  // namespace paddle_lite
