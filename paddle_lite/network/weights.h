#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/network/graph.h"
#include "paddle_lite/network/slice.h"

namespace paddle_lite {

// A tensor of floats or, with a slice, this rank's part of it.
struct HeldMatrix {
  int64_t whole_size() const { return slice ? slice->whole_size : values.size(); }

  Matrix values;
  std::optional<Slice> slice = {};
};

using NamedMatrices = std::map<std::string, HeldMatrix>;

// This rank's rows of each table that is divided among the ranks, by parameter.
using TableSlices = std::map<size_t, Slice>;

// The values of a graph's parameters, on one device. Those that are not trained may be packed.
class Weights {
 public:
  Weights() = default;
  // All are absent until they are replaced.
  explicit Weights(size_t count) : values_(count) {}
  // Allocates the parameters. Their values are undefined until they are initialised or loaded.
  Weights(const Graph& graph, Backend& backend, TableSlices slices = {});

  const Matrix& operator[](size_t parameter) const { return values_.at(parameter).matrix; }

  bool is_divided() const { return !slices_.empty(); }
  // Present if this rank has only some rows of the parameter.
  std::optional<Slice> SliceOf(size_t parameter) const;
  // Allocates a matrix for what this rank has of a parameter.
  OwnedMatrix NewLike(const Graph& graph, size_t parameter, Backend& backend) const;

  // Turns a lookup in a divided table into one in a copy of the rows that it reads.
  using RowFetcher = std::function<op::Lookup(size_t parameter, const op::Lookup&)>;
  void set_row_fetcher(RowFetcher fetcher) { row_fetcher_ = std::move(fetcher); }
  const RowFetcher& row_fetcher() const { return row_fetcher_; }

  // An executor that has been fed goes on using the old matrix.
  void Replace(size_t parameter, OwnedMatrix value) { values_.at(parameter) = std::move(value); }
  void Share(size_t parameter, const Weights& other, size_t theirs) {
    Replace(parameter, other.values_.at(theirs));
  }
  // `other` must belong to an identical graph, and `backend` must be able to read it. Packed
  // weights never change, so they are shared.
  void CopyFrom(const Weights& other, Backend& backend);

  void Initialize(const Graph& graph, Backend& backend, uint64_t seed);
  // Initialise parameters in order, because an initializer may read earlier ones.
  void Initialize(const Graph& graph, size_t parameter, Backend& backend, uint64_t seed);

  // A node's parameters, by ParameterId.
  std::vector<Matrix> Of(const Node& node) const;

 private:
  std::vector<OwnedMatrix> values_;
  TableSlices slices_;
  RowFetcher row_fetcher_;
};

// Allocates a matrix of a parameter's size. If memory runs out, the error names the parameter.
OwnedMatrix NewMatrixLike(const GraphParameter& parameter, Backend& backend);
// The same for a part of a parameter.
OwnedMatrix NewMatrixFor(const GraphParameter& parameter, int64_t rows, int64_t cols,
                         Backend& backend);

// The number of rows that make a small piece of a parameter. They are whole panels.
int64_t RowsInPiece(int64_t cols);

// Calls body(index of its first element, piece) for each small piece of a parameter, so that a
// large table is never in memory twice.
void ForEachPiece(const Matrix& parameter, const std::function<void(int64_t, const Matrix&)>& body);
// Like ForEachPiece, but it takes any format, and passes whole rows on the host, as float32.
void DownloadInPieces(const Matrix& parameter, Backend& backend,
                      const std::function<void(int64_t, std::span<const float>)>& body);
// All of those pieces at once.
std::vector<float> DownloadAsFloats(const Matrix& parameter, Backend& backend);

}  // namespace paddle_lite
