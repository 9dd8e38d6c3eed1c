// Inserting nodes into the graph, and removing them.

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "math/thread_pool.h"
#include "paddle_lite/search/hnsw.h"

namespace paddle_lite {
namespace {

constexpr int64_t kEfConstruction = 128;
// The nodes of a group look for their neighbours side by side, while the graph stands still.
constexpr size_t kNodesInGroup = 128;

// Each level has one in kNeighbors of the nodes below it. A slot always gets the same level, so a
// link that outlives its node fits the next one in that slot.
int LevelOfSlot(int32_t node) {
  int level = 0;
  for (uint64_t hash = XXH3_64bits(&node, sizeof node); hash > 0 && hash % Hnsw::kNeighbors == 0;
       hash /= Hnsw::kNeighbors)
    ++level;
  return level;
}

void AppendScored(const Hnsw& graph, VectorCode query, std::span<const int32_t> nodes,
                  std::vector<ScoredNode>& scored) {
  std::array<float, kNodesInGroup> scores{};
  graph.Score(query, nodes, scores.data());
  for (size_t i = 0; i < nodes.size(); ++i) scored.push_back({scores[i], nodes[i]});
}

void FillNeighborList(std::span<int32_t> list, std::span<const ScoredNode> neighbors) {
  list[0] = static_cast<int32_t>(neighbors.size());
  std::ranges::transform(neighbors, list.begin() + 1, &ScoredNode::node);
}

}  // namespace

// A candidate is dropped if it is nearer to a better one than to the node itself, since a search
// reaches it through that one. The links then point in many directions.
void Hnsw::KeepDiverse(std::vector<ScoredNode>& candidates, size_t most) const {
  constexpr size_t kScoredAtOnce = 4;
  std::sort(candidates.begin(), candidates.end());
  if (candidates.size() <= most) return;
  std::array<int32_t, size_t{2} * kNeighbors> kept{};
  size_t count = 0;
  for (size_t next = 0; next < candidates.size() && count < most; ++next) {
    const ScoredNode candidate = candidates[next];
    bool is_covered = false;
    for (size_t first = 0; first < count && !is_covered; first += kScoredAtOnce) {
      std::array<float, kScoredAtOnce> scores{};
      const size_t some = std::min(kScoredAtOnce, count - first);
      Score(CodeOf(candidate.node), {&kept[first], some}, scores.data());
      is_covered = *std::max_element(scores.data(), scores.data() + some) > candidate.score;
    }
    if (is_covered) continue;
    kept[count] = candidate.node;
    candidates[count++] = candidate;
  }
  candidates.resize(count);
}

// `earlier` are the nodes before it in its group. They are not in the graph yet, and are often the
// nearest of all, as the chunks of one document are.
Hnsw::NewLinks Hnsw::ChooseLinks(int32_t node, std::span<const int32_t> earlier,
                                 Scratch& scratch) const {
  const Query query{CodeOf(node), kEfConstruction};
  const int top = LevelOfSlot(node);
  NewLinks links(top + 1);
  if (entry_ != kNoNode) {
    Descend(query.code, top, scratch);
    for (int level = std::min(top, LevelOf(entry_)); level >= 0; --level) {
      SearchLevel(query, level, scratch);
      links[level] = scratch.best;
    }
  }
  std::vector<ScoredNode> mates;
  AppendScored(*this, query.code, earlier, mates);
  for (int level = 0; level <= top; ++level) {
    std::vector<ScoredNode>& candidates = links[level];
    const bool is_full = std::ssize(candidates) >= kEfConstruction;
    for (const ScoredNode& mate : mates) {
      if ((!is_full || mate < candidates[kEfConstruction - 1]) && LevelOfSlot(mate.node) >= level)
        candidates.push_back(mate);
    }
    KeepDiverse(candidates, kNeighbors);
  }
  return links;
}

void Hnsw::Link(int32_t from, int32_t to, int level) {
  const std::span<int32_t> list = ListOf(from, level);
  if (list.empty()) return;
  int32_t* first = list.data() + 1;
  int32_t* end =
      std::remove_if(first, first + list[0], [&](int32_t node) { return !Contains(node); });
  list[0] = static_cast<int32_t>(end - first);
  if (std::find(first, end, to) != end) return;
  if (list[0] < MostNeighbors(level)) {
    list[++list[0]] = to;
    return;
  }
  std::vector<ScoredNode> candidates;
  AppendScored(*this, CodeOf(from), {first, end}, candidates);
  AppendScored(*this, CodeOf(from), {&to, 1}, candidates);
  KeepDiverse(candidates, MostNeighbors(level));
  FillNeighborList(list, candidates);
}

void Hnsw::Insert(std::span<const int32_t> nodes, int threads) {
  ThreadPool pool(is_lazy() || nodes.size() < kNodesInGroup ? 1 : threads);
  const int tasks = pool.threads();
  std::vector<Scratch> scratches(tasks);
  while (!nodes.empty()) {
    const std::span<const int32_t> group = nodes.first(std::min(nodes.size(), kNodesInGroup));
    nodes = nodes.subspan(group.size());
    std::vector<NewLinks> links(group.size());
    std::atomic<size_t> next = 0;
    pool.Run(tasks, [&](int task) {
      for (size_t i = 0; (i = next++) < group.size();)
        links[i] = ChooseLinks(group[i], group.first(i), scratches[task]);
    });

    for (size_t i = 0; i < group.size(); ++i) {
      const int32_t node = group[i];
      SetLinks(node, std::vector<int32_t>(links[i].size()));
      SetInside(node, true);
      changed_.push_back(node);
      for (int level = 0; level < std::ssize(links[i]); ++level) {
        FillNeighborList(ListOf(node, level), links[i][level]);
        for (const ScoredNode& neighbor : links[i][level]) changed_.push_back(neighbor.node);
      }
      if (entry_ == kNoNode || LevelOf(node) > LevelOf(entry_)) entry_ = node;
    }
    // Each list has one task that adds the links back, in the group's order.
    pool.Run(tasks, [&](int task) {
      for (size_t i = 0; i < group.size(); ++i) {
        for (int level = 0; level < std::ssize(links[i]); ++level) {
          for (const ScoredNode& neighbor : links[i][level]) {
            if (neighbor.node % tasks == task) Link(neighbor.node, group[i], level);
          }
        }
      }
    });
    if (changed_.size() > size_t{4} * size_) changed_ = TakeChanged();
  }
}

// Each neighbour loses a way in, and most lose a way out. So it is linked, both ways, with the
// nearest of the other neighbours that it has no link to yet.
void Hnsw::RepairAround(int32_t removed, int level) {
  std::vector<int32_t> neighbors;
  for (const int32_t node : NeighborsOf(removed, level)) {
    if (Contains(node)) neighbors.push_back(node);
  }
  std::vector<ScoredNode> others;
  for (const int32_t node : neighbors) {
    others.clear();
    AppendScored(*this, CodeOf(node), neighbors, others);
    std::erase_if(others, [&](const ScoredNode& other) {
      return other.node == node || std::ranges::count(NeighborsOf(node, level), other.node) > 0;
    });
    if (others.empty()) continue;
    const int32_t nearest = std::min_element(others.begin(), others.end())->node;
    Link(node, nearest, level);
    Link(nearest, node, level);
  }
  changed_.insert(changed_.end(), neighbors.begin(), neighbors.end());
  if (entry_ == removed && !neighbors.empty()) entry_ = neighbors[0];
}

void Hnsw::Remove(int32_t node) {
  SetInside(node, false);
  for (int level = LevelOf(node); level >= 0; --level) RepairAround(node, level);
  if (entry_ == node) entry_ = kNoNode;
  changed_.push_back(node);
  if (changed_.size() > size_t{4} * size_) changed_ = TakeChanged();
}

std::vector<int32_t> Hnsw::TakeChanged() {
  std::ranges::sort(changed_);
  changed_.erase(std::unique(changed_.begin(), changed_.end()), changed_.end());
  return std::exchange(changed_, {});
}

}  // namespace paddle_lite
