#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "paddle_lite/search/hnsw.h"
#include "paddle_lite/search/store/digest.h"
#include "paddle_lite/search/store/store_file.h"

namespace paddle_lite {

// Some of a store's nodes, both as a list and as a bit for each.
struct NodeSet {
  std::vector<int32_t> nodes;
  std::vector<bool> has;
};

// A store's vectors and their graph. Each distinct text has one node. A new node is unlinked at
// first, and every search scores all of those, so a small store needs no graph, and a large one can
// link its nodes in later transactions.
//
// It reads nodes from the file as searches reach them, so a store opens at once. When that has
// happened often enough, it reads them all.
class VectorTable : private Hnsw::Source {
 public:
  struct Query {
    std::span<const float> vector;
    int64_t count;
    int64_t ef;
    bool exact;
    const NodeSet* allowed;  // Null for all.
  };

  VectorTable(Database& database, int64_t width) : database_(database), graph_(width, this) {}

  // Each transaction starts with this. It catches up with what other connections have written.
  void Begin();
  // A transaction that writes ends with this.
  void Flush();
  // For a transaction that has failed.
  void Discard() { state_.generation = -1; }
  void LoadAll();
  bool is_loaded() const { return !graph_.is_lazy(); }

  // Each transaction that writes draws a new one. A count could repeat once a backup is restored.
  int64_t stamp() const { return state_.stamp; }
  int32_t slots() const { return graph_.size(); }
  int64_t linked() const { return state_.linked; }
  int64_t unlinked() const { return state_.unlinked; }

  // This one needs no transaction.
  bool Has(const Digest& text);
  std::optional<int32_t> Find(const Digest& text);
  // It lasts until the next call.
  std::span<const float> VectorOf(int32_t node);
  // The best nodes with their exact scores, the best first.
  std::vector<ScoredNode> Search(const Query& query);

  int32_t Insert(const Digest& text, std::span<const float> vector);
  void Erase(int32_t node);
  // Puts up to `count` of the unlinked nodes into the graph.
  void Link(int64_t count, int threads);
  // Drops the graph.
  void Unlink();

 private:
  struct State {
    int64_t generation = -1;
    int64_t linked = 0;
    int64_t unlinked = 0;
    int64_t stamp = 0;
  };

  void LoadCode(int32_t node) override;
  void LoadLinks(int32_t node) override;
  void TakeCode(int32_t node, const Cursor& row);
  void TakeLinks(int32_t node, const Cursor& row);
  int32_t CheckedNode(int64_t node) const;
  void Reset(int32_t slots, Hnsw::Source* source);
  // Returns false if the log no longer has all the changes up to that generation.
  bool FollowLog(int64_t generation, int32_t slots);
  // Loads all nodes if loading this many one by one would take longer.
  void ExpectToRead(int64_t nodes);
  const std::vector<int32_t>& UnlinkedNodes();
  // For a graph that is about to be built.
  void CentreCodes();
  // Appends those of the nodes that may be among the query's best.
  void Scan(const Query& query, std::span<const int32_t> nodes, std::vector<ScoredNode>& found);
  bool Walk(const Query& query, std::vector<ScoredNode>& found);

  Database& database_;
  Hnsw graph_;
  State state_;
  int64_t loads_ = 0;  // Of single nodes.
  std::optional<std::vector<int32_t>> unlinked_;
  std::vector<int32_t> changed_;  // In this transaction, besides those that the graph reports.
  bool has_changed_all_ = false;
  // The rest is scratch memory.
  Hnsw::Scratch walk_;
  std::vector<int8_t> code_;
  std::vector<int32_t> lists_;
  std::vector<float> vector_;
};

}  // namespace paddle_lite
