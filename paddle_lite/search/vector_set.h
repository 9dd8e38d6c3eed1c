#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/network/executor.h"

namespace paddle_lite {

// One layer's embeddings of some candidates, as a row-major matrix with a row for each.
struct VectorSet {
  int64_t width = 0;
  std::vector<float> values;
  std::vector<int32_t>
      ids;  // Each row's id, if it has one. EmbedItems gives them in ascending order.

  int64_t size() const { return std::ssize(values) / width; }
};

inline bool HoldsOneId(const Node& node) {
  return node.is_data() && node.type().ids && node.type().width() == 1 && !node.type().sequence;
}

// The data layers that `node` depends on, in the graph's order.
std::vector<const Node*> InputsOf(const Graph& graph, int node);

// The data layer that `node` depends on, if there is only one and it holds single ids. The node's
// output can then be computed for every id in the vocabulary.
std::optional<int> FindItemInput(const Graph& graph, int node);

// The node's embedding of every id of that data layer, except the id for unseen values.
VectorSet EmbedItems(const Network& network, int node);

inline void RequireWholeVectors(std::span<const float> values, int64_t width) {
  Require(std::ssize(values) % width == 0, "expected {} values for each vector, got {} in all",
          width, values.size());
}

OwnedMatrix UploadVectors(Backend& backend, const VectorSet& set);

// Computes the dot product of each query with every candidate, as one GEMM for each block of
// queries.
class Scorer {
 public:
  Scorer(Backend& backend, OwnedMatrix candidates);
  Scorer(Backend& backend, const VectorSet& candidates)
      : Scorer(backend, UploadVectors(backend, candidates)) {}

  // Calls body(index of the query, its score for each candidate).
  void Score(std::span<const float> queries,
             const std::function<void(int64_t, std::span<const float>)>& body);

 private:
  Backend& backend_;
  OwnedMatrix candidates_;
  OwnedMatrix queries_;
  OwnedMatrix scores_;
  std::vector<float> host_scores_;
};

}  // namespace paddle_lite
