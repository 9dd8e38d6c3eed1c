// Holding and searching the graph. hnsw_changes.cc inserts and removes nodes.

#include "paddle_lite/search/hnsw.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace paddle_lite {

void Hnsw::Grow(int32_t size, bool are_inside) {
  codes_.Reserve(size, !is_lazy());
  base_links_.Reserve(size, !is_lazy());
  outside_.resize(size / 64 + 1);
  loaded_.resize(size);
  for (; size_ < size; ++size_) SetInside(size_, are_inside);
}

void Hnsw::SetInside(int32_t node, bool is_inside) {
  const uint64_t bit = uint64_t{1} << (node & 63);
  outside_[node >> 6] = is_inside ? outside_[node >> 6] & ~bit : outside_[node >> 6] | bit;
}

void Hnsw::SetCode(int32_t node, VectorCode code) {
  std::ranges::copy(code, codes_[node].begin());
  loaded_[node] |= kCode;
}

bool Hnsw::SetLinks(int32_t node, std::span<const int32_t> lists) {
  const auto is_other_node = [&](int32_t other) {
    return other >= 0 && other < size_ && other != node;
  };
  std::vector<int32_t> upper;
  int level = 0;
  for (; !lists.empty(); ++level) {
    const int32_t count = lists[0];
    if (level > kMaxLevel || count < 0 || count > MostNeighbors(level) ||
        count >= std::ssize(lists) || !std::ranges::all_of(lists.subspan(1, count), is_other_node))
      return false;
    upper.resize(level * size_t{1 + kNeighbors});
    std::copy_n(lists.begin(), 1 + count,
                level == 0 ? base_links_[node].data() : &upper[upper.size() - 1 - kNeighbors]);
    lists = lists.subspan(1 + count);
  }
  if (upper.empty()) {
    upper_links_.erase(node);
  } else {
    upper_links_[node] = std::move(upper);
  }
  if (level > 0) loaded_[node] |= kLinks;
  return level > 0;
}

VectorCode Hnsw::CodeOf(int32_t node) const {
  if (is_lazy() && (loaded_[node] & kCode) == 0) source_->LoadCode(node);
  return codes_[node];
}

int Hnsw::LevelOf(int32_t node) const {
  int level = 0;
  while (!ListOf(node, level + 1).empty()) ++level;
  return level;
}

std::span<int32_t> Hnsw::ListOf(int32_t node, int level) const {
  if (is_lazy() && (loaded_[node] & kLinks) == 0) source_->LoadLinks(node);
  if (level == 0) return base_links_[node];
  const auto upper = upper_links_.find(node);
  const size_t end = level * size_t{1 + kNeighbors};
  if (upper == upper_links_.end() || upper->second.size() < end) return {};
  return std::span(upper->second).first(end).last(1 + kNeighbors);
}

std::span<const int32_t> Hnsw::NeighborsOf(int32_t node, int level) const {
  const std::span<const int32_t> list = ListOf(node, level);
  return list.empty() ? list : list.subspan(1, list[0]);
}

void Hnsw::Score(VectorCode query, std::span<const int32_t> nodes, float* scores) const {
  if (is_lazy()) {
    for (const int32_t node : nodes) CodeOf(node);
  }
  codes_.Score(query, nodes, scores);
}

bool Hnsw::Search(const Query& query, Scratch& scratch) const {
  scratch.best.clear();
  if (entry_ == kNoNode) return true;
  Descend(query.code, 0, scratch);
  return SearchLevel(query, 0, scratch);
}

void Hnsw::Rescore(VectorCode query, int64_t count, bool is_certain, std::vector<ScoredNode>& nodes,
                   const std::function<float(int32_t node)>& exact_score) const {
  for (ScoredNode& each : nodes) each.score += codes_.Margin(query, each.node, is_certain);
  std::sort(nodes.begin(), nodes.end());
  // The front of the list becomes a heap of the exact scores, with the worst on top.
  auto kept = nodes.begin();
  for (const ScoredNode bound : nodes) {
    const bool is_full = kept - nodes.begin() == count;
    if (is_full && nodes.front() < bound) break;
    const ScoredNode exact{exact_score(bound.node), bound.node};
    if (std::isnan(exact.score) || (is_full && nodes.front() < exact)) continue;
    if (is_full) std::pop_heap(nodes.begin(), kept--);
    *kept++ = exact;
    std::push_heap(nodes.begin(), kept);
  }
  nodes.erase(kept, nodes.end());
  std::sort(nodes.begin(), nodes.end());
}

void Hnsw::Descend(VectorCode query, int level, Scratch& scratch) const {
  ScoredNode best{.node = entry_};
  Score(query, {&entry_, 1}, &best.score);
  std::array<int32_t, kNeighbors> nodes{};
  std::array<float, kNeighbors> scores{};
  for (int above = LevelOf(entry_); above > level;) {
    const int32_t from = best.node;
    size_t count = 0;
    for (const int32_t node : NeighborsOf(from, above)) {
      if (Contains(node)) nodes[count++] = node;
    }
    Score(query, {nodes.data(), count}, scores.data());
    for (size_t i = 0; i < count; ++i) best = std::min(best, {scores[i], nodes[i]});
    if (best.node == from) --above;
  }
  scratch.best.assign(1, best);
}

// It starts from the nodes in `best`. Meanwhile that is a heap with the worst on top, and the
// frontier is one with the best on top.
bool Hnsw::SearchLevel(const Query& query, int level, Scratch& scratch) const {
  std::vector<ScoredNode>& best = scratch.best;
  std::vector<ScoredNode>& frontier = scratch.frontier;
  std::vector<uint64_t>& seen = scratch.seen;
  const auto is_worse = [](const ScoredNode& a, const ScoredNode& b) { return b < a; };
  const auto is_allowed = [&](int32_t node) {
    return query.allowed == nullptr || (*query.allowed)[node];
  };
  const auto is_too_bad = [&](const ScoredNode& scored) {
    return std::ssize(best) >= query.ef && best.front() < scored;
  };
  seen = outside_;
  for (const ScoredNode& start : best) seen[start.node >> 6] |= uint64_t{1} << (start.node & 63);
  frontier = best;
  std::ranges::make_heap(frontier, is_worse);
  std::erase_if(best, [&](const ScoredNode& start) { return !is_allowed(start.node); });
  std::make_heap(best.begin(), best.end());

  std::array<int32_t, size_t{2} * kNeighbors + 1> unseen{};
  std::array<float, size_t{2} * kNeighbors> scores{};
  for (int64_t scored = 0; !frontier.empty() && !is_too_bad(frontier.front());) {
    if (scored > query.most_scored) return false;
    std::ranges::pop_heap(frontier, is_worse);
    const int32_t from = frontier.back().node;
    frontier.pop_back();
    // No branch could predict which of the neighbours are new.
    size_t count = 0;
    for (const int32_t node : NeighborsOf(from, level)) {
      unseen[count] = node;
      count += IsMarked(seen, node) ? 0 : 1;
      seen[node >> 6] |= uint64_t{1} << (node & 63);
    }
    if (!frontier.empty()) {
      const std::span<const int32_t> next = base_links_[frontier.front().node];
      for (size_t at = 0; at < next.size(); at += 16) __builtin_prefetch(&next[at]);
    }
    Score(query.code, {unseen.data(), count}, scores.data());
    scored += static_cast<int64_t>(count);
    for (size_t i = 0; i < count; ++i) {
      const ScoredNode found{scores[i], unseen[i]};
      if (is_too_bad(found)) continue;
      __builtin_prefetch(base_links_[found.node].data());
      frontier.push_back(found);
      std::ranges::push_heap(frontier, is_worse);
      if (!is_allowed(found.node)) continue;
      best.push_back(found);
      std::push_heap(best.begin(), best.end());
      if (std::ssize(best) <= query.ef) continue;
      std::pop_heap(best.begin(), best.end());
      best.pop_back();
    }
  }
  std::sort(best.begin(), best.end());
  return true;
}

}  // namespace paddle_lite
