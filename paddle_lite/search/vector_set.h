#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/network/executor.h"

namespace paddle_lite {

// What one layer gives for some candidates, a row for each.
struct VectorSet {
  int64_t width = 0;
  std::vector<float> values;
  std::vector<int32_t> ids;  // Rising. Only from EmbedItems.

  int64_t size() const { return std::ssize(values) / width; }
};

// The one data layer that `node` depends on, if there is just one and it holds single ids. All that
// the node can give for them can then be listed.
std::optional<int> FindItemInput(const Graph& graph, int node);

// The node's vector for every word, name or id of that data layer, the unseen one aside.
VectorSet EmbedItems(const Network& network, int node);

OwnedMatrix UploadVectors(Backend& backend, const VectorSet& set);

// Exact dot products of queries with all of some candidates, a block of queries at a time.
class Scorer {
 public:
  Scorer(Backend& backend, OwnedMatrix candidates);
  Scorer(Backend& backend, const VectorSet& candidates)
      : Scorer(backend, UploadVectors(backend, candidates)) {}

  // Calls body(number of the query, its score for each candidate).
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
