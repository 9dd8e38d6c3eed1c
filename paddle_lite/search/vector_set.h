#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/network/executor.h"

namespace paddle_lite {

// One layer's embeddings of some candidates.
struct NamedVectors {
  int64_t size() const { return std::ssize(values) / width; }

  int64_t width = 0;
  std::vector<float> values = {};       // A row-major matrix with a row for each candidate.
  std::vector<int32_t> ids = {};        // Empty unless the candidates are the model's own items.
  std::vector<std::string> names = {};  // Empty if they were given in memory.
  // Each row's place among the items of training, the commonest first. Empty if that is the rows'
  // order.
  std::vector<int32_t> popularity = {};
  // What a reranker reads of each row. Empty if no row's text is known.
  std::vector<std::string> texts = {};
  // Whether long texts were cut, and not read in windows. It is not set if that is not known, or
  // makes no difference to the tower.
  std::optional<bool> truncate = {};
};

inline void RequireWholeVectors(std::span<const float> values, int64_t width) {
  Require(std::ssize(values) % width == 0, "expected {} values for each vector, got {} in all",
          width, values.size());
}

OwnedMatrix UploadVectors(Backend& backend, const NamedVectors& set);

// Computes the dot product of each query with every candidate, as one GEMM for each block of
// queries.
class Scorer {
 public:
  Scorer(Backend& backend, OwnedMatrix candidates);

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
