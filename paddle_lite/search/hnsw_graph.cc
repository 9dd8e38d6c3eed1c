#include "paddle_lite/search/hnsw_graph.h"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <unordered_map>

#include "base/check.h"

namespace paddle_lite {
namespace {

// The rows, among those that are marked, that are over four times as long as nine in ten of them.
std::vector<int32_t> FindLongRows(std::span<const float> vectors, int64_t width,
                                  const std::vector<bool>& is_marked) {
  std::vector<std::pair<double, int32_t>> squares;
  for (int32_t row = 0; row < std::ssize(is_marked); ++row) {
    if (!is_marked[row]) continue;
    double square = 0;
    for (const double value : vectors.subspan(row * width, width)) square += value * value;
    squares.emplace_back(square, row);
  }
  const auto usual = squares.begin() + std::ssize(squares) * 9 / 10;
  std::ranges::nth_element(squares, usual);
  std::vector<int32_t> rows;
  for (const auto& [square, row] : std::span(usual, squares.end())) {
    if (square > 4 * 4 * usual->first) rows.push_back(row);
  }
  std::ranges::sort(rows);
  return rows;
}

}  // namespace

HnswGraph::HnswGraph(std::span<const float> vectors, int64_t width, const HnswLinks& start,
                     int threads)
    : graph_(width), rows_(start.rows), vectors_(vectors.begin(), vectors.end()) {
  const int64_t rows = std::ssize(vectors) / width;
  std::vector<bool> needs_node(rows);
  next_copy_.resize(rows);
  std::unordered_map<std::string_view, int32_t> last_copies(rows);
  for (int32_t row = 0; row < rows; ++row) {
    const std::string_view bytes(reinterpret_cast<const char*>(&vectors[row * width]),
                                 width * sizeof(float));
    const auto [last, is_new] = last_copies.try_emplace(bytes, row);
    needs_node[row] = is_new;
    if (!is_new) next_copy_[std::exchange(last->second, row)] = row;
  }
  last_copies = decltype(last_copies)();
  Require(std::ranges::all_of(vectors, [](float value) { return std::isfinite(value); }),
          "approximate search needs finite vectors, got NaN or infinity");
  long_rows_ = FindLongRows(vectors, width, needs_node);
  std::vector<double> mean(width);
  const auto usual_rows = static_cast<double>(
      std::count(needs_node.begin(), needs_node.end(), true) - std::ssize(long_rows_));
  for (int32_t row = 0; row < rows; ++row) {
    if (!needs_node[row] || std::ranges::binary_search(long_rows_, row)) continue;
    for (int64_t i = 0; i < width; ++i) mean[i] += vectors[row * width + i] / usual_rows;
  }
  graph_.SetCentre({mean.begin(), mean.end()});
  Restore(start, needs_node);
  for (const int32_t row : long_rows_) needs_node[row] = false;
  std::vector<int32_t> new_nodes;
  for (int32_t row = 0; row < rows; ++row) {
    if (!needs_node[row]) continue;
    new_nodes.push_back(static_cast<int32_t>(rows_.size()));
    rows_.push_back(row);
  }
  graph_.Grow(static_cast<int32_t>(rows_.size()));
  // A long row has a node if it did not count as long when that part of the graph was built.
  const std::vector<float> zeros(width);
  std::vector<int8_t> code;
  for (int32_t node = 0; node < graph_.size(); ++node) {
    const bool is_long = std::ranges::binary_search(long_rows_, rows_[node]);
    graph_.codes().Encode(is_long ? zeros : VectorOf(rows_[node]), code);
    graph_.SetCode(node, code);
  }
  graph_.Insert(new_nodes, threads);
  graph_.TakeChanged();
}

void HnswGraph::Restore(const HnswLinks& links, std::vector<bool>& needs_node) {
  const auto require = [](bool condition) { Require(condition, "the index's graph is damaged"); };
  require(links.levels.size() == links.rows.size() && links.rows.size() <= needs_node.size());
  graph_.Grow(static_cast<int32_t>(links.rows.size()), /*are_inside=*/true);
  std::span<const int32_t> rest = links.neighbors;
  std::vector<int32_t> lists;
  for (int32_t node = 0; node < graph_.size(); ++node) {
    const int32_t row = links.rows[node];
    require(row >= 0 && row < std::ssize(needs_node) && needs_node[row]);
    needs_node[row] = false;
    lists.clear();
    for (int level = 0; level <= links.levels[node]; ++level) {
      const int slots = 1 + Hnsw::MostNeighbors(level);
      require(std::ssize(rest) >= slots && rest[0] >= 0 && rest[0] < slots);
      lists.insert(lists.end(), rest.begin(), rest.begin() + 1 + rest[0]);
      rest = rest.subspan(slots);
    }
    require(graph_.SetLinks(node, lists));
    if (node == 0 || links.levels[node] > links.levels[graph_.entry()]) graph_.SetEntry(node);
  }
  require(rest.empty());
}

HnswLinks HnswGraph::Links() const {
  HnswLinks links{.rows = rows_};
  for (int32_t node = 0; node < graph_.size(); ++node) {
    links.levels.push_back(graph_.LevelOf(node));
    for (int level = 0; level <= links.levels.back(); ++level) {
      const std::span<const int32_t> neighbors = graph_.NeighborsOf(node, level);
      links.neighbors.push_back(static_cast<int32_t>(neighbors.size()));
      links.neighbors.insert(links.neighbors.end(), neighbors.begin(), neighbors.end());
      links.neighbors.insert(links.neighbors.end(), Hnsw::MostNeighbors(level) - neighbors.size(),
                             0);
    }
  }
  return links;
}

void HnswGraph::Search(std::span<const float> query, int64_t count, int64_t ef, Scratch& scratch,
                       std::vector<std::pair<float, int32_t>>& best) const {
  graph_.codes().Encode(query, scratch.code);
  graph_.Search({scratch.code, std::max(count, ef)}, scratch.walk);
  std::vector<ScoredNode>& found = scratch.walk.best;
  std::erase_if(found, [&](const ScoredNode& each) {
    return std::ranges::binary_search(long_rows_, rows_[each.node]);
  });
  graph_.Rescore(scratch.code, count, /*is_certain=*/false, found,
                 [&](int32_t node) { return DotProduct(query, VectorOf(rows_[node])); });
  for (ScoredNode& each : found) each.node = rows_[each.node];
  for (const int32_t row : long_rows_) found.push_back({DotProduct(query, VectorOf(row)), row});
  std::erase_if(found, [](const ScoredNode& each) { return std::isnan(each.score); });
  std::sort(found.begin(), found.end());
  best.clear();
  for (const auto& [score, first_row] : found) {
    for (int32_t row = first_row; std::ssize(best) < count; row = next_copy_[row]) {
      best.emplace_back(score, row);
      if (next_copy_[row] == 0) break;
    }
  }
}

}  // namespace paddle_lite
