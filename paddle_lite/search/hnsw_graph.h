#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "paddle_lite/search/hnsw.h"

namespace paddle_lite {

// An HNSW graph without its vectors, as a file holds it. Nodes are not in the order of their rows.
struct HnswLinks {
  std::vector<int32_t> rows;
  std::vector<int32_t> levels;  // The highest of each node.
  // For each node, and each of its levels from 0: the number of its neighbours, and a slot for
  // each.
  std::vector<int32_t> neighbors;
};

// An index's graph, which never changes. It has its own copy of the vectors, and any number of
// threads may search it.
class HnswGraph {
 public:
  // One thread's memory for searching.
  struct Scratch {
    Hnsw::Scratch walk;
    std::vector<int8_t> code;
  };

  // `start`, which is checked, links the first vectors. The others are inserted.
  HnswGraph(std::span<const float> vectors, int64_t width, const HnswLinks& start, int threads);

  HnswLinks Links() const;
  // Sets `best` to at most `count` scores with their rows, the best first.
  void Search(std::span<const float> query, int64_t count, int64_t ef, Scratch& scratch,
              std::vector<std::pair<float, int32_t>>& best) const;

 private:
  // `needs_node` is cleared for the rows that have one.
  void Restore(const HnswLinks& links, std::vector<bool>& needs_node);
  std::span<const float> VectorOf(int32_t row) const {
    return std::span(vectors_).subspan(row * graph_.codes().width(), graph_.codes().width());
  }

  Hnsw graph_;
  std::vector<int32_t> rows_;  // Each node's.
  std::vector<float> vectors_;
  // Equal vectors would fill each other's lists of neighbours and trap a search, so they share the
  // node of the first. This has the next row with the same vector, or 0 for the last.
  std::vector<int32_t> next_copy_;
  // Vectors that are far longer than most have the largest dot product with half of all others, so
  // they would crowd out real neighbours. They get no node, and every search scores them all. These
  // are their rows, in ascending order.
  std::vector<int32_t> long_rows_;
};

}  // namespace paddle_lite
