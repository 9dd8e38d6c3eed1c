#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "paddle_lite/search/row_table.h"
#include "paddle_lite/search/vector_codes.h"

namespace paddle_lite {

struct ScoredNode {
  // The better one comes first, and in a tie the lower node.
  bool operator<(const ScoredNode& other) const {
    return score > other.score || (score == other.score && node < other.node);
  }

  float score = 0;
  int32_t node = 0;
};

// A hierarchical navigable small world (Malkov and Yashunin, 2018): a graph for approximate search
// by dot product. Its nodes are numbered slots with the codes of vectors, which are inserted into
// the graph and removed again one by one. Any number of threads may search it, unless it has a
// Source.
class Hnsw {
 public:
  static constexpr int kNeighbors = 24;  // On each upper level. Level 0 has twice as many.
  static constexpr int kMaxLevel = 32;
  static constexpr int kDefaultEf = 128;
  static constexpr int32_t kNoNode = -1;
  // From this many vectors on, a graph is worth its cost.
  static constexpr int64_t kLargeSize = 50'000;

  // Supplies the nodes of a graph that lies in a file, when they are first needed. It answers with
  // SetCode and SetLinks.
  class Source {
   public:
    virtual ~Source() = default;
    virtual void LoadCode(int32_t node) = 0;
    virtual void LoadLinks(int32_t node) = 0;
  };

  struct Query {
    VectorCode code;
    int64_t ef = kDefaultEf;                     // How many of the best nodes it keeps.
    const std::vector<bool>* allowed = nullptr;  // It walks through other nodes, but keeps none.
    int64_t most_scored = INT64_MAX;             // Past this many nodes, it gives up.
  };

  // One thread's memory for searching.
  struct Scratch {
    std::vector<ScoredNode> best;
    std::vector<ScoredNode> frontier;
    std::vector<uint64_t> seen;
  };

  explicit Hnsw(int64_t width, Source* source = nullptr)
      : codes_(width), base_links_(1 + 2 * kNeighbors), source_(source) {}

  static int MostNeighbors(int level) { return level == 0 ? 2 * kNeighbors : kNeighbors; }

  int32_t size() const { return size_; }
  const VectorCodes& codes() const { return codes_; }
  int32_t entry() const { return entry_; }
  bool is_lazy() const { return source_ != nullptr; }
  bool Contains(int32_t node) const { return !IsMarked(outside_, node); }

  // Adds slots. They are outside the graph, unless `are_inside`.
  void Grow(int32_t size, bool are_inside = false);
  void SetInside(int32_t node, bool is_inside);
  void SetCentre(std::vector<float> centre) { codes_.SetCentre(std::move(centre)); }
  void SetEntry(int32_t node) { entry_ = node; }
  void SetCode(int32_t node, VectorCode code);
  // For each of the node's levels from 0, `lists` has a count and then the neighbours. Returns
  // false if they are not of that form.
  bool SetLinks(int32_t node, std::span<const int32_t> lists);
  // Makes the source supply the node again.
  void Forget(int32_t node) { loaded_[node] = 0; }

  int LevelOf(int32_t node) const;
  // Empty above the node's level. Some may have left the graph since.
  std::span<const int32_t> NeighborsOf(int32_t node, int level) const;
  // As VectorCodes::Score, once the codes are loaded.
  void Score(VectorCode query, std::span<const int32_t> nodes, float* scores) const;

  // Sets the scratch's `best`, the best first. Returns false if it gave up.
  bool Search(const Query& query, Scratch& scratch) const;
  // Keeps the best `count` of nodes that were scored by their codes, with their exact scores and
  // the best first. It asks for the score of only those that may be among them; see
  // VectorCodes::Margin.
  void Rescore(VectorCode query, int64_t count, bool is_certain, std::vector<ScoredNode>& nodes,
               const std::function<float(int32_t node)>& exact_score) const;

  // The nodes need their codes. The graph does not depend on the number of threads.
  void Insert(std::span<const int32_t> nodes, int threads);
  // Links the node's neighbours to each other in its place. If it was the entry and had no
  // neighbour, there is then no entry.
  void Remove(int32_t node);
  // The nodes whose links have changed since the last call, in ascending order.
  std::vector<int32_t> TakeChanged();

 private:
  enum Loaded : uint8_t { kCode = 1, kLinks = 2 };
  using NewLinks = std::vector<std::vector<ScoredNode>>;  // For each level.

  static bool IsMarked(const std::vector<uint64_t>& bits, int32_t node) {
    return (bits[node >> 6] >> (node & 63) & 1) != 0;
  }

  VectorCode CodeOf(int32_t node) const;
  // The count, and then a slot for each neighbour. Empty above the node's level.
  std::span<int32_t> ListOf(int32_t node, int level) const;
  // Goes greedily from the entry to the best node on the levels above `level`, and puts it in
  // `best`.
  void Descend(VectorCode query, int level, Scratch& scratch) const;
  bool SearchLevel(const Query& query, int level, Scratch& scratch) const;

  void KeepDiverse(std::vector<ScoredNode>& candidates, size_t most) const;
  NewLinks ChooseLinks(int32_t node, std::span<const int32_t> earlier, Scratch& scratch) const;
  void Link(int32_t from, int32_t to, int level);
  void RepairAround(int32_t removed, int level);

  VectorCodes codes_;
  RowTable<int32_t> base_links_;
  // The lists of levels 1 and up, for the few nodes that have any.
  mutable std::unordered_map<int32_t, std::vector<int32_t>> upper_links_;
  std::vector<uint64_t> outside_;  // A bit for each slot that is not in the graph.
  std::vector<uint8_t> loaded_;
  std::vector<int32_t> changed_;
  Source* source_;
  int32_t size_ = 0;
  int32_t entry_ = kNoNode;
};

}  // namespace paddle_lite
