#include "paddle_lite/search/hnsw_graph.h"

// Its prefetching reads one id past the end of a list, which AddressSanitizer would report.
#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define NO_MANUAL_VECTORIZATION
#endif
#endif
#include <hnswlib/hnswlib.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cfloat>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <future>
#include <numeric>
#include <string_view>
#include <unordered_map>

#include "base/check.h"
#include "base/platform.h"

namespace paddle_lite {
namespace {

constexpr int kNeighbors = 24;  // On each upper level. Level 0 has twice as many.
constexpr int kEfConstruction = 128;
constexpr int kMaxLevel = 32;

int64_t SlotsAt(int level) { return 1 + (level == 0 ? 2 * kNeighbors : kNeighbors); }

float Dot(std::span<const float> a, const void* other) {
  constexpr size_t kLanes = 16;  // Separate sums let the compiler vectorise the loop.
  const auto* b = static_cast<const float*>(other);
  std::array<float, kLanes> sums = {};
  size_t i = 0;
  for (; i + kLanes <= a.size(); i += kLanes) {
#pragma GCC unroll 16
    for (size_t lane = 0; lane < kLanes; ++lane) sums[lane] += a[i + lane] * b[i + lane];
  }
  return std::inner_product(a.data() + i, a.data() + a.size(), b + i,
                            std::reduce(sums.begin(), sums.end()));
}

// The processor streams the rest of a longer vector by itself.
void Prefetch(const void* start, size_t bytes) {
  constexpr size_t kLine = 64;
  for (size_t at = 0; at < std::min(bytes + kLine - 1, 5 * kLine); at += kLine)
    __builtin_prefetch(static_cast<const char*>(start) + std::min(at, bytes - 1));
}

// hnswlib's own distance is 1 - dot, which would round small scores away.
class NegatedDotProduct : public hnswlib::SpaceInterface<float> {
 public:
  explicit NegatedDotProduct(size_t width) : width_(width) {}

  size_t get_data_size() override { return width_ * sizeof(float); }
  hnswlib::DISTFUNC<float> get_dist_func() override { return Distance; }
  void* get_dist_func_param() override { return &width_; }

 private:
  static float Distance(const void* first, const void* second, const void* width) {
    return -Dot({static_cast<const float*>(first), *static_cast<const size_t*>(width)}, second);
  }

  size_t width_;
};

// hnswlib trusts its links, so those from a file must all lead to nodes of their level.
// `needs_node` is cleared for the rows that have one.
void CheckLinks(const HnswLinks& links, std::vector<bool>& needs_node) {
  const int64_t nodes = std::ssize(links.rows);
  const auto require = [](bool condition) { Require(condition, "the index's graph is damaged"); };
  require(std::ssize(links.levels) == nodes);
  std::span<const int32_t> rest = links.neighbors;
  for (int64_t node = 0; node < nodes; ++node) {
    const int32_t row = links.rows[node];
    require(row >= 0 && row < std::ssize(needs_node) && needs_node[row] &&
            links.levels[node] >= 0 && links.levels[node] <= kMaxLevel);
    needs_node[row] = false;
    for (int level = 0; level <= links.levels[node]; rest = rest.subspan(SlotsAt(level++))) {
      require(std::ssize(rest) >= SlotsAt(level) && rest[0] >= 0 && rest[0] < SlotsAt(level));
      for (const int32_t other : rest.subspan(1, rest[0]))
        require(other >= 0 && other < nodes && other != node && links.levels[other] >= level);
    }
  }
  require(rest.empty());
}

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

// Vectors rounded to a byte for each value, with a scale for each dimension. A search that waits on
// memory reads a quarter as much of them, and needs exact scores only for its best.
class CoarseVectors {
 public:
  CoarseVectors() = default;
  // The vectors must be finite.
  CoarseVectors(int64_t count, int64_t width, const std::function<const float*(int64_t)>& vector_of)
      : scales_(width, FLT_MIN) {
    constexpr uintptr_t kLine = 64;
    values_.resize(count * width + kLine);
    first_ = static_cast<int64_t>(-reinterpret_cast<uintptr_t>(values_.data()) % kLine);
    for (int64_t row = 0; row < count; ++row) {
      const float* vector = vector_of(row);
      for (int64_t i = 0; i < width; ++i) scales_[i] = std::max(scales_[i], std::abs(vector[i]));
    }
    for (int64_t row = 0; row < count; ++row) {
      const float* vector = vector_of(row);
      for (int64_t i = 0; i < width; ++i)
        values_[first_ + row * width + i] =
            static_cast<int8_t>(std::lrint(vector[i] / scales_[i] * INT8_MAX));
    }
  }

  // Rounds a query, so that Score orders the vectors about as their dot products with it do.
  void RoundQuery(std::span<const float> query, std::vector<int16_t>& rounded) const {
    double largest = DBL_MIN;
    for (size_t i = 0; i < query.size(); ++i)
      largest = std::max(largest, std::abs(double{query[i]} * scales_[i]));
    const double limit = std::min<double>(
        INT16_MAX, std::floor(INT32_MAX / (INT8_MAX * static_cast<double>(query.size()))));
    rounded.resize(query.size());
    for (size_t i = 0; i < query.size(); ++i)
      rounded[i] =
          static_cast<int16_t>(std::lrint(double{query[i]} * scales_[i] / largest * limit));
  }

  const int8_t* RowOf(int64_t vector) const {
    return values_.data() + first_ + vector * std::ssize(scales_);
  }
  int32_t Score(std::span<const int16_t> query, int64_t vector) const {
    const int8_t* row = RowOf(vector);
    int32_t sum = 0;
    for (size_t i = 0; i < query.size(); ++i) sum += query[i] * row[i];
    return sum;
  }

 private:
  std::vector<float> scales_;
  std::vector<int8_t> values_;
  int64_t first_ = 0;  // The index of the first row, which starts a cache line.
};

}  // namespace

class HnswGraph::Library {
 public:
  Library(int64_t nodes, int64_t width)
      : space(width), graph(&space, nodes, kNeighbors, kEfConstruction) {
    // A search jumps all over this block, and small pages would miss the TLB at every node.
    constexpr uintptr_t kPage = 64 << 10;
    const auto bytes = static_cast<int64_t>(nodes * graph.size_data_per_element_);
    const auto skipped =
        static_cast<int64_t>(-reinterpret_cast<uintptr_t>(graph.data_level0_memory_) % kPage);
    if (bytes > skipped) AdviseHugePages(graph.data_level0_memory_ + skipped, bytes - skipped);
  }

  // hnswlib reads only its own files, and checks little in them.
  void Restore(const HnswLinks& links, std::span<const float> vectors) {
    const size_t width = space.get_data_size() / sizeof(float);
    const int32_t* next = links.neighbors.data();
    for (hnswlib::tableint node = 0; node < links.rows.size(); ++node) {
      const int top = links.levels[node];
      if (top > 0) {
        graph.linkLists_[node] =
            static_cast<char*>(std::calloc(top * SlotsAt(1) + 1, sizeof(int32_t)));
        if (graph.linkLists_[node] == nullptr) throw std::bad_alloc();
      }
      graph.element_levels_[node] = top;
      graph.cur_element_count = node + 1;
      graph.label_lookup_[links.rows[node]] = node;
      graph.setExternalLabel(node, links.rows[node]);
      std::memcpy(graph.getDataByInternalId(node), &vectors[links.rows[node] * width],
                  space.get_data_size());
      for (int level = 0; level <= top; next += SlotsAt(level++))
        std::copy_n(next, SlotsAt(level), graph.get_linklist_at_level(node, level));
      if (top <= graph.maxlevel_) continue;
      graph.maxlevel_ = top;
      graph.enterpoint_node_ = node;
    }
  }

  NegatedDotProduct space;
  hnswlib::HierarchicalNSW<float> graph;
  CoarseVectors coarse;  // A row for each node.
};

HnswGraph::HnswGraph(std::span<const float> vectors, int64_t width, const HnswLinks& start,
                     int threads) {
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
  CheckLinks(start, needs_node);
  for (const int32_t row : long_rows_) {
    needs_node[row] = false;
    std::copy_n(&vectors[row * width], width, std::back_inserter(long_vectors_));
  }
  const int64_t nodes =
      std::ssize(start.rows) + std::count(needs_node.begin(), needs_node.end(), true);
  try {
    library_ = std::make_unique<Library>(nodes, width);
    library_->Restore(start, vectors);
    std::atomic<int64_t> next = 0;
    const auto insert = [&] {
      for (int64_t row = 0; (row = next++) < rows;) {
        if (needs_node[row]) library_->graph.addPoint(&vectors[row * width], row);
      }
    };
    std::vector<std::future<void>> helpers(threads - 1);
    for (std::future<void>& helper : helpers) helper = std::async(std::launch::async, insert);
    insert();
    for (std::future<void>& helper : helpers) helper.get();
  } catch (const std::runtime_error& error) {
    Fail("cannot build the index's graph: {}", error.what());
  }
  // A long row has a node if it did not count as long when that part of the graph was built.
  const std::vector<float> zeros(width);
  library_->coarse = CoarseVectors(nodes, width, [&](int64_t node) {
    const auto row = static_cast<int32_t>(library_->graph.getExternalLabel(node));
    return std::ranges::binary_search(long_rows_, row) ? zeros.data() : &vectors[row * width];
  });
}

HnswGraph::~HnswGraph() = default;

HnswLinks HnswGraph::Links() const {
  const hnswlib::HierarchicalNSW<float>& graph = library_->graph;
  HnswLinks links{.levels = graph.element_levels_};
  links.rows.resize(links.levels.size());
  for (hnswlib::tableint node = 0; node < links.rows.size(); ++node) {
    links.rows[node] = static_cast<int32_t>(graph.getExternalLabel(node));
    for (int level = 0; level <= links.levels[node]; ++level)
      std::copy_n(graph.get_linklist_at_level(node, level), SlotsAt(level),
                  std::back_inserter(links.neighbors));
  }
  return links;
}

// This is hnswlib's search, except that it asks for all of a node's neighbours before it scores
// any, so that their cache misses overlap. Each level starts from the best node of the one above.
void HnswGraph::Walk(size_t beam_size, Scratch& scratch) const {
  const hnswlib::HierarchicalNSW<float>& graph = library_->graph;
  const CoarseVectors& coarse = library_->coarse;
  const std::span<const int16_t> query = scratch.rounded_query;
  const auto score = [&](uint32_t node) { return static_cast<float>(coarse.Score(query, node)); };
  std::vector<Visit>& beam = scratch.beam;
  std::vector<bool>& is_seen = scratch.is_seen;
  is_seen.assign(graph.element_levels_.size(), false);
  is_seen[graph.enterpoint_node_] = true;
  beam.assign(1, {score(graph.enterpoint_node_), graph.enterpoint_node_});
  for (int level = graph.maxlevel_; level >= 0; --level) {
    for (Visit& visit : beam) visit.is_expanded = false;
    for (size_t next = 0; next < (level > 0 ? 1 : beam.size());) {
      if (std::exchange(beam[next++].is_expanded, true)) continue;
      const uint32_t* list = graph.get_linklist_at_level(beam[next - 1].node, level);
      std::array<uint32_t, size_t{2} * kNeighbors> unseen;
      size_t unseen_count = 0;
      for (const uint32_t node : std::span(list + 1, list[0])) {
        if (is_seen[node]) continue;
        is_seen[node] = true;
        unseen[unseen_count++] = node;
        Prefetch(coarse.RowOf(node), query.size());
      }
      for (const uint32_t node : std::span(unseen).first(unseen_count)) {
        const Visit visit{score(node), node};
        if (beam.size() == beam_size && !(visit.score > beam.back().score)) continue;
        const auto place = beam.insert(
            std::ranges::upper_bound(beam, visit.score, std::greater(), &Visit::score), visit);
        next = std::min<size_t>(next, place - beam.begin());
        beam.resize(std::min(beam.size(), beam_size));
        Prefetch(graph.get_linklist0(node), SlotsAt(0) * sizeof(int32_t));
      }
    }
  }
}

void HnswGraph::Search(std::span<const float> query, int64_t count, int64_t ef, Scratch& scratch,
                       std::vector<std::pair<float, int32_t>>& best) const {
  const hnswlib::HierarchicalNSW<float>& graph = library_->graph;
  library_->coarse.RoundQuery(query, scratch.rounded_query);
  Walk(std::max(count, ef), scratch);
  for (const Visit& visit : scratch.beam)
    Prefetch(graph.getDataByInternalId(visit.node), query.size_bytes());
  std::vector<std::pair<float, int32_t>>& found = scratch.found;
  found.clear();
  for (const Visit& visit : scratch.beam) {
    const auto row = static_cast<int32_t>(graph.getExternalLabel(visit.node));
    if (!std::ranges::binary_search(long_rows_, row))
      found.emplace_back(Dot(query, graph.getDataByInternalId(visit.node)), row);
  }
  for (size_t i = 0; i < long_rows_.size(); ++i)
    found.emplace_back(Dot(query, &long_vectors_[i * query.size()]), long_rows_[i]);
  std::erase_if(found, [](const auto& scored) { return std::isnan(scored.first); });
  const auto top_end = found.begin() + std::min(count, std::ssize(found));
  std::ranges::partial_sort(found, top_end, {}, [](const auto& scored) {
    return std::pair(-scored.first, scored.second);
  });
  best.clear();
  for (const auto& [score, first_row] : std::span(found.begin(), top_end)) {
    for (int32_t row = first_row; std::ssize(best) < count; row = next_copy_[row]) {
      best.emplace_back(score, row);
      if (next_copy_[row] == 0) break;
    }
  }
}

}  // namespace paddle_lite
