#include "paddle_lite/search/store/vector_table.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <queue>
#include <random>

#include "base/check.h"

namespace paddle_lite {
namespace {

// A reader that has missed more transactions than this, or a larger one, starts afresh.
constexpr int64_t kGenerationsInLog = 1000;
constexpr int64_t kMostNodesInLog = 20'000;

}  // namespace

int32_t VectorTable::CheckedNode(int64_t node) const {
  RequireSoundStore(node >= 0 && node < slots(), database_);
  return static_cast<int32_t>(node);
}

void VectorTable::TakeCode(int32_t node, const Cursor& row) {
  const std::string_view bytes = row.Text(1);
  const VectorCode code(reinterpret_cast<const int8_t*>(bytes.data()), bytes.size());
  RequireSoundStore(row.Integer(0) == node && graph_.codes().IsValid(code), database_);
  graph_.SetCode(node, code);
}

void VectorTable::TakeLinks(int32_t node, const Cursor& row) {
  row.Values(1, lists_);
  RequireSoundStore(row.Integer(0) == node && graph_.SetLinks(node, lists_), database_);
}

void VectorTable::LoadCode(int32_t node) {
  Cursor row = database_.Query("SELECT node, code FROM codes WHERE node = ?", node);
  RequireSoundStore(row.Next(), database_);
  TakeCode(node, row);
  ++loads_;
}

void VectorTable::LoadLinks(int32_t node) {
  Cursor row = database_.Query("SELECT node, lists FROM links WHERE node = ?", node);
  RequireSoundStore(row.Next(), database_);
  TakeLinks(node, row);
}

void VectorTable::Reset(int32_t slots, Hnsw::Source* source) {
  graph_ = Hnsw(graph_.codes().width(), source);
  graph_.Grow(slots, /*are_inside=*/true);
  if (Cursor row = database_.Query("SELECT centre FROM settings WHERE centre NOTNULL");
      row.Next()) {
    row.Values(0, vector_);
    RequireSoundStore(
        std::ssize(vector_) == graph_.codes().width() &&
            std::ranges::all_of(vector_, [](float value) { return std::isfinite(value); }),
        database_);
    graph_.SetCentre(vector_);
  }
  Cursor outside =
      database_.Query("SELECT node FROM unlinked_nodes UNION ALL SELECT node FROM free_nodes");
  while (outside.Next()) graph_.SetInside(CheckedNode(outside.Integer(0)), false);
  loads_ = 0;
}

void VectorTable::LoadAll() {
  if (!graph_.is_lazy()) return;
  const int64_t generation = std::exchange(state_.generation, -1);  // In case this throws.
  const int32_t entry = graph_.entry();
  Reset(slots(), nullptr);
  graph_.SetEntry(entry);
  Cursor codes = database_.Query("SELECT node, code FROM codes ORDER BY node");
  Cursor links = database_.Query("SELECT node, lists FROM links ORDER BY node");
  const std::vector<int32_t>& unlinked = UnlinkedNodes();
  for (int32_t node = 0; node < slots(); ++node) {
    const bool is_linked = graph_.Contains(node);
    if (!is_linked && !std::ranges::binary_search(unlinked, node)) continue;
    RequireSoundStore(codes.Next() && (!is_linked || links.Next()), database_);
    TakeCode(node, codes);
    if (is_linked) TakeLinks(node, links);
  }
  state_.generation = generation;
}

void VectorTable::ExpectToRead(int64_t nodes) {
  constexpr int64_t kCostOfSingleLoad = 8;
  if (kCostOfSingleLoad * nodes > slots()) LoadAll();
}

bool VectorTable::FollowLog(int64_t generation, int32_t slots) {
  if (state_.generation < 0 || generation <= state_.generation || slots < graph_.size())
    return false;
  std::vector<int32_t> changed;
  Cursor log = database_.Query(
      "SELECT nodes, stamp_before FROM changes WHERE generation > ? ORDER BY generation",
      state_.generation);
  for (int64_t next = state_.generation; next < generation; ++next) {
    if (!log.Next() || std::ssize(changed) > kMostNodesInLog + slots / 8) return false;
    if (next == state_.generation && log.Integer(1) != state_.stamp) return false;
    log.Values(0, lists_);
    changed.insert(changed.end(), lists_.begin(), lists_.end());
  }
  Discard();  // In case this throws.
  graph_.Grow(slots);
  for (const int32_t node : changed) {
    graph_.Forget(CheckedNode(node));
    graph_.SetInside(node, database_.Find("SELECT 1 FROM links WHERE node = ?", node).has_value());
    if (graph_.is_lazy()) continue;
    if (graph_.Contains(node)) LoadLinks(node);
    if (database_.Find("SELECT 1 FROM codes WHERE node = ?", node)) LoadCode(node);
  }
  return true;
}

void VectorTable::Begin() {
  Cursor row =
      database_.Query("SELECT generation, linked, unlinked, nodes, entry, stamp FROM graph");
  RequireSoundStore(row.Next() && row.Integer(0) >= 0 && row.Integer(0) < INT64_MAX, database_);
  const State state{row.Integer(0), row.Integer(1), row.Integer(2), row.Integer(5)};
  if (state.generation != state_.generation || state.stamp != state_.stamp) {
    // Each slot has a row somewhere, so a damaged count cannot claim more memory than the file has.
    const int64_t count = row.Integer(3);
    const int64_t pages = database_.Find("PRAGMA page_count").value_or(0);
    RequireSoundStore(count >= 0 && count < INT32_MAX && count <= pages * 2048 &&
                          state.linked >= 0 && state.linked <= count && state.unlinked >= 0 &&
                          state.unlinked <= count,
                      database_);
    unlinked_.reset();
    changed_.clear();
    if (!FollowLog(state.generation, static_cast<int32_t>(count))) {
      Discard();
      Reset(static_cast<int32_t>(count), this);
    }
    const int64_t entry = row.Integer(4);
    RequireSoundStore(entry == Hnsw::kNoNode || graph_.Contains(CheckedNode(entry)), database_);
    graph_.SetEntry(static_cast<int32_t>(entry));
    state_ = state;
  }
}

void VectorTable::Flush() {
  std::vector<int32_t> lists;
  for (const int32_t node : graph_.TakeChanged()) {
    changed_.push_back(node);
    if (!graph_.Contains(node)) continue;
    lists.clear();
    for (int level = 0, top = graph_.LevelOf(node); level <= top; ++level) {
      const std::span<const int32_t> neighbors = graph_.NeighborsOf(node, level);
      lists.push_back(static_cast<int32_t>(neighbors.size()));
      lists.insert(lists.end(), neighbors.begin(), neighbors.end());
    }
    database_.Run("INSERT OR REPLACE INTO links VALUES(?, ?)", node,
                  std::as_bytes(std::span(lists)));
  }
  std::random_device random;
  const int64_t stamp_before =
      std::exchange(state_.stamp, std::uniform_int_distribution<int64_t>()(random));
  database_.Run(
      "UPDATE graph SET generation = ?, stamp = ?, nodes = ?, linked = ?, unlinked = ?, entry = ?",
      ++state_.generation, state_.stamp, slots(), state_.linked, state_.unlinked, graph_.entry());
  const bool is_logged =
      !std::exchange(has_changed_all_, false) && std::ssize(changed_) <= kMostNodesInLog;
  database_.Run("DELETE FROM changes WHERE generation <= ?",
                state_.generation - (is_logged ? kGenerationsInLog : 0));
  if (is_logged)
    database_.Run("INSERT INTO changes VALUES(?, ?, ?)", state_.generation, stamp_before,
                  std::as_bytes(std::span(changed_)));
  changed_.clear();
}

bool VectorTable::Has(const Digest& text) {
  return database_.Find("SELECT 1 FROM vectors WHERE digest = ?", text).has_value();
}

std::optional<int32_t> VectorTable::Find(const Digest& text) {
  const auto node = database_.Find("SELECT node FROM vectors WHERE digest = ?", text);
  return node ? std::optional(CheckedNode(*node)) : std::nullopt;
}

std::span<const float> VectorTable::VectorOf(int32_t node) {
  Cursor row = database_.Query("SELECT vector FROM vectors WHERE node = ?", node);
  RequireSoundStore(row.Next(), database_);
  row.Values(0, vector_);
  RequireSoundStore(std::ssize(vector_) == graph_.codes().width(), database_);
  return vector_;
}

const std::vector<int32_t>& VectorTable::UnlinkedNodes() {
  if (unlinked_) return *unlinked_;
  std::vector<int32_t> nodes;
  for (Cursor row = database_.Query("SELECT node FROM unlinked_nodes ORDER BY node"); row.Next();)
    nodes.push_back(CheckedNode(row.Integer(0)));
  return unlinked_.emplace(std::move(nodes));
}

int32_t VectorTable::Insert(const Digest& text, std::span<const float> vector) {
  const std::optional<int64_t> free = database_.Find("SELECT node FROM free_nodes LIMIT 1");
  if (free) {
    database_.Run("DELETE FROM free_nodes WHERE node = ?", *free);
  } else {
    Require(slots() < INT32_MAX - 1, "{}: a store has at most {} vectors", database_.name(),
            slots());
    graph_.Grow(slots() + 1);
  }
  const int32_t node = CheckedNode(free.value_or(slots() - 1));
  graph_.codes().Encode(vector, code_);
  graph_.SetCode(node, code_);
  database_.Run("INSERT INTO vectors VALUES(?, ?, ?)", node, text, std::as_bytes(vector));
  database_.Run("INSERT INTO codes VALUES(?, ?)", node, std::as_bytes(std::span(code_)));
  database_.Run("INSERT INTO unlinked_nodes VALUES(?)", node);
  ++state_.unlinked;
  unlinked_.reset();
  changed_.push_back(node);
  return node;
}

void VectorTable::Erase(int32_t node) {
  if (graph_.Contains(CheckedNode(node))) {
    graph_.Remove(node);
    database_.Run("DELETE FROM links WHERE node = ?", node);
    if (--state_.linked > 0 && graph_.entry() == Hnsw::kNoNode) {
      const int32_t entry = CheckedNode(database_.Find("SELECT node FROM links").value_or(-1));
      RequireSoundStore(graph_.Contains(entry), database_);
      graph_.SetEntry(entry);
    }
  } else {
    database_.Run("DELETE FROM unlinked_nodes WHERE node = ?", node);
    --state_.unlinked;
    unlinked_.reset();
  }
  database_.Run("DELETE FROM vectors WHERE node = ?", node);
  database_.Run("DELETE FROM codes WHERE node = ?", node);
  database_.Run("INSERT INTO free_nodes VALUES(?)", node);
  changed_.push_back(node);
}

void VectorTable::CentreCodes() {
  constexpr int64_t kSampled = 1000;
  const std::vector<int32_t>& nodes = UnlinkedNodes();
  std::vector<float> mean(graph_.codes().width());
  for (int64_t drawn = 0; drawn < kSampled; ++drawn) {
    const std::span<const float> vector = VectorOf(nodes[drawn * std::ssize(nodes) / kSampled]);
    for (size_t i = 0; i < mean.size(); ++i) mean[i] += vector[i] / kSampled;
  }
  database_.Run("UPDATE settings SET centre = ?", std::as_bytes(std::span(mean)));
  graph_.SetCentre(std::move(mean));
  for (const int32_t node : nodes) {
    graph_.codes().Encode(VectorOf(node), code_);
    graph_.SetCode(node, code_);
    database_.Run("UPDATE codes SET code = ? WHERE node = ?", std::as_bytes(std::span(code_)),
                  node);
  }
  has_changed_all_ = true;
}

void VectorTable::Link(int64_t count, int threads) {
  constexpr int64_t kReadsOfInsertion = 3000;
  constexpr int64_t kLeastForCentre = 100;
  std::vector<int32_t> nodes;
  for (Cursor row = database_.Query("SELECT node FROM unlinked_nodes ORDER BY node LIMIT ?", count);
       row.Next();)
    nodes.push_back(CheckedNode(row.Integer(0)));
  RequireSoundStore(std::ssize(nodes) == std::min(count, state_.unlinked), database_);
  if (nodes.empty()) return;
  ExpectToRead(std::ssize(nodes) * kReadsOfInsertion);
  if (state_.linked == 0 && state_.unlinked >= kLeastForCentre) CentreCodes();
  graph_.Insert(nodes, threads);
  database_.Run("DELETE FROM unlinked_nodes WHERE node <= ?", nodes.back());
  state_.unlinked -= std::ssize(nodes);
  state_.linked += std::ssize(nodes);
  unlinked_.reset();
}

void VectorTable::Unlink() {
  for (int32_t node = 0; node < slots(); ++node) {
    if (graph_.Contains(node)) changed_.push_back(node);
    graph_.SetInside(node, false);
  }
  graph_.SetEntry(Hnsw::kNoNode);
  database_.Run("INSERT INTO unlinked_nodes SELECT node FROM links");
  database_.Run("DELETE FROM links");
  state_.unlinked += std::exchange(state_.linked, 0);
  unlinked_.reset();
}

void VectorTable::Scan(const Query& query, std::span<const int32_t> nodes,
                       std::vector<ScoredNode>& found) {
  // The best of the scores that nodes are sure to reach, with the worst on top.
  std::priority_queue<float, std::vector<float>, std::greater<>> floors;
  std::array<float, 512> scores{};
  while (!nodes.empty()) {
    const std::span<const int32_t> block = nodes.first(std::min(nodes.size(), scores.size()));
    nodes = nodes.subspan(block.size());
    graph_.Score(code_, block, scores.data());
    for (size_t i = 0; i < block.size(); ++i) {
      const float margin = graph_.codes().Margin(code_, block[i], query.exact);
      if (std::ssize(floors) == query.count && scores[i] + margin < floors.top()) continue;
      found.push_back({scores[i], block[i]});
      floors.push(scores[i] - margin);
      if (std::ssize(floors) > query.count) floors.pop();
    }
  }
}

// A walk has to pass all the nodes that a filter keeps out. So it is tried only if it is likely to
// score fewer nodes than the filter allows, and it is given up once it has.
bool VectorTable::Walk(const Query& query, std::vector<ScoredNode>& found) {
  constexpr double kScoredForEachKept = 25;
  const int64_t ef = std::max(query.count, query.ef);
  const int64_t live = state_.linked + state_.unlinked;
  const int64_t allowed = query.allowed != nullptr ? std::ssize(query.allowed->nodes) : live;
  const double share = static_cast<double>(allowed) / static_cast<double>(live);
  if (query.exact || state_.linked == 0 ||
      kScoredForEachKept * static_cast<double>(ef) > share * static_cast<double>(allowed))
    return false;
  const Hnsw::Query walk{code_, ef, query.allowed != nullptr ? &query.allowed->has : nullptr,
                         allowed};
  if (!graph_.Search(walk, walk_) || std::ssize(walk_.best) < query.count) return false;
  found = walk_.best;
  return true;
}

std::vector<ScoredNode> VectorTable::Search(const Query& query) {
  ExpectToRead(loads_);  // Later searches will likely read as many as the earlier ones have.
  graph_.codes().Encode(query.vector, code_);
  std::vector<ScoredNode> found;
  std::vector<int32_t> chosen;
  std::span<const int32_t> rest = UnlinkedNodes();
  const bool has_walked = Walk(query, found);
  if (has_walked && query.allowed != nullptr) {
    std::ranges::copy_if(rest, std::back_inserter(chosen),
                         [&](int32_t node) { return query.allowed->has[node]; });
    rest = chosen;
  } else if (query.allowed != nullptr) {
    rest = query.allowed->nodes;
  } else if (!has_walked && state_.linked > 0) {
    chosen.assign(rest.begin(), rest.end());
    for (int32_t node = 0; node < slots(); ++node) {
      if (graph_.Contains(node)) chosen.push_back(node);
    }
    rest = chosen;
  }
  ExpectToRead(std::ssize(rest));
  Scan(query, rest, found);
  graph_.Rescore(code_, query.count, query.exact, found,
                 [&](int32_t node) { return DotProduct(query.vector, VectorOf(node)); });
  return found;
}

}  // namespace paddle_lite
