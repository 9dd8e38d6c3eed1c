#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace paddle_lite {

// An HNSW graph without its vectors, as a file holds it. Nodes are not in the order of their rows.
struct HnswLinks {
  std::vector<int32_t> rows;
  std::vector<int32_t> levels;  // The highest of each node.
  // For each node, and each of its levels from 0: the number of its neighbours, and a slot for
  // each.
  std::vector<int32_t> neighbors;
};

// Approximate search by dot product, on a graph that hnswlib builds. It has its own copy of the
// vectors, and any number of threads may search it.
class HnswGraph {
 public:
  struct Visit {
    float score = 0;
    uint32_t node = 0;
    bool is_expanded = false;
  };

  // One thread's memory for searching.
  struct Scratch {
    std::vector<Visit> beam;  // The best nodes so far, the best first.
    std::vector<bool> is_seen;
    std::vector<int16_t> rounded_query;
    std::vector<std::pair<float, int32_t>> found;  // Exact scores, with their rows.
  };

  // `start`, which is checked, links the first vectors. The others are inserted.
  HnswGraph(std::span<const float> vectors, int64_t width, const HnswLinks& start, int threads);
  ~HnswGraph();

  HnswLinks Links() const;
  // Sets `best` to at most `count` scores with their rows, the best first.
  void Search(std::span<const float> query, int64_t count, int64_t ef, Scratch& scratch,
              std::vector<std::pair<float, int32_t>>& best) const;

 private:
  class Library;

  // Fills the scratch's beam by the coarse scores.
  void Walk(size_t beam_size, Scratch& scratch) const;

  std::unique_ptr<Library> library_;
  // Equal vectors would fill each other's lists of neighbours and trap a search, so they share the
  // node of the first. This has the next row with the same vector, or 0 for the last.
  std::vector<int32_t> next_copy_;
  // Vectors that are far longer than most have the largest dot product with half of all others, so
  // they would crowd out real neighbours and coarsen the rounding. They get no node, and every
  // search scores them all. These are their rows, in ascending order, and their values.
  std::vector<int32_t> long_rows_;
  std::vector<float> long_vectors_;
};

}  // namespace paddle_lite
