#include "paddle_lite/search/top_search.h"

#include <algorithm>
#include <cmath>

#include "paddle_lite/inference/top_positions.h"

namespace paddle_lite {
namespace {

constexpr int kDefaultEf = 128;
// The beam is a sorted list, so its cost grows with the square of its length.
constexpr int64_t kMostSearchedInGraph = 4096;

bool AreAllZero(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return value == 0; });
}

}  // namespace

std::span<const Match> TopSearch::Run(std::span<const float> queries, const SearchOptions& options,
                                      const Excluded& excluded) {
  const int64_t width = index_.vectors.matrix.cols();
  Require(options.k > 0, "k should be above 0, got {}", options.k);
  Require(options.ef >= 0, "ef should be at least 0, got {}", options.ef);
  RequireWholeVectors(queries, width);
  k_ = options.k;
  excluded_ = &excluded;
  matches_.clear();
  rows_.clear();
  offsets_.assign(1, 0);
  if (!index_.graph || options.exact) {
    SearchExactly(queries);
    return matches_;
  }
  for (; !queries.empty(); queries = queries.subspan(width)) {
    const std::span<const float> query = queries.first(width);
    const bool is_finite =
        std::ranges::all_of(query, [](float value) { return std::isfinite(value); });
    if (!is_finite || AreAllZero(query) ||
        !SearchGraph(query, options.ef > 0 ? options.ef : kDefaultEf))
      SearchExactly(query);
  }
  return matches_;
}

void TopSearch::SearchExactly(std::span<const float> queries) {
  if (!index_.comparison.is_by_distance()) {
    return scorer_.Score(
        queries, [this](int64_t /*query*/, std::span<const float> scores) { TakeBest(scores); });
  }
  const int64_t width = index_.vectors.matrix.cols();
  distance_scores_.resize(index_.size());
  for (; !queries.empty(); queries = queries.subspan(width)) {
    ScoreByDistance(index_.comparison.measure, queries.first(width), *index_.host_vectors,
                    distance_scores_);
    TakeBest(distance_scores_);
  }
}

void TopSearch::TakeBest(std::span<const float> scores) {
  const bool goes_by_popularity = !index_.popularity.empty() && AreAllZero(scores);
  if (goes_by_popularity) {
    ranks_.resize(scores.size());
    std::ranges::transform(index_.popularity, ranks_.begin(),
                           [](int32_t place) { return -static_cast<float>(place); });
  }
  FindTopPositions(goes_by_popularity ? ranks_ : scores, k_ + std::ssize(NextExcluded()), top_);
  best_.resize(top_.size());
  std::ranges::transform(top_, best_.begin(),
                         [&](int32_t row) { return std::pair(scores[row], row); });
  EndQuery();
}

bool TopSearch::SearchGraph(std::span<const float> query, int ef) {
  const int64_t needed = std::min(k_ + std::ssize(NextExcluded()), index_.size());
  if (std::max<int64_t>(needed, ef) > kMostSearchedInGraph) return false;
  index_.graph->Search(query, needed, ef, scratch_, best_);
  if (std::ssize(best_) < needed) return false;
  EndQuery();
  return true;
}

void TopSearch::EndQuery() {
  const std::span<const int32_t> excluded = NextExcluded();
  for (const auto& [score, row] : best_) {
    if (matches_.size() == offsets_.back() + k_) break;
    if (std::ranges::binary_search(excluded, row)) continue;
    rows_.push_back(row);
    matches_.push_back({index_.ids.empty() ? row : index_.ids[row],
                        index_.names.empty() ? "" : std::string_view(index_.names[row]), score});
  }
  offsets_.push_back(matches_.size());
}

}  // namespace paddle_lite
