#include "paddle_lite/search/search_driver.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "paddle_lite/inference/top_positions.h"

namespace paddle_lite {
namespace {

// For more candidates than this, a walk through the graph is slower than comparing with all.
constexpr int64_t kMostSearchedInGraph = 4096;

bool AreAllZero(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return value == 0; });
}

// Sets each score to the negated distance between the query and a row of `candidates`.
// The differences are summed, since a distance from dot products would cancel for near vectors.
void ScoreByDistance(PublishedSearch::Measure measure, std::span<const float> query,
                     std::span<const float> candidates, std::span<float> scores) {
  for (size_t row = 0; row < scores.size(); ++row) {
    const auto sum_of = [&](const auto& term) {
      return std::transform_reduce(query.begin(), query.end(), &candidates[row * query.size()],
                                   0.0F, std::plus(), term);
    };
    const float distance =
        measure == PublishedSearch::MANHATTAN
            ? sum_of([](float a, float b) { return std::abs(a - b); })
            : std::sqrt(sum_of([](float a, float b) { return (a - b) * (a - b); }));
    scores[row] = 0 - distance;  // Negating would give equal vectors a score of -0.
  }
}

}  // namespace

SearchDriver::SearchDriver(SharedIndex index, std::optional<int> threads,
                           std::optional<bool> truncate)
    : index_(std::move(index)),
      embedder_(index_->query_model, {{index_->towers.query}},
                {.threads = threads,
                 .truncate = truncate,
                 .finite_only = true,
                 .zeroes_unknown_users = index_->towers.query != index_->towers.candidate}),
      scorer_(embedder_.context().backend(), index_->vectors) {}

std::span<const Match> SearchDriver::Search(const Inputs& queries, const SearchOptions& options) {
  embedder_.Predict(queries);
  if (embedder_.outputs().empty()) return SearchVectors({}, options);
  return SearchVectors(embedder_.outputs()[0].floats, options);
}

std::span<const Match> SearchDriver::SearchVectors(std::span<const float> queries,
                                                   const SearchOptions& options) {
  index_->FindRows(options.exclude, named_rows_);
  return SearchVectors(queries, options,
                       [this](int64_t /*query*/) { return std::span(named_rows_); });
}

std::span<const Match> SearchDriver::SearchVectors(std::span<const float> queries,
                                                   const SearchOptions& options,
                                                   const Excluded& excluded) {
  const int64_t width = index_->vectors.matrix.cols();
  Require(options.k > 0, "k should be above 0, got {}", options.k);
  Require(options.ef >= 0, "ef should be at least 0, got {}", options.ef);
  RequireWholeVectors(queries, width);
  k_ = options.k;
  excluded_ = &excluded;
  matches_.clear();
  rows_.clear();
  offsets_.assign(1, 0);
  if (!index_->graph || options.exact) {
    SearchExactly(queries);
    return matches_;
  }
  for (; !queries.empty(); queries = queries.subspan(width)) {
    const std::span<const float> query = queries.first(width);
    const bool is_finite =
        std::ranges::all_of(query, [](float value) { return std::isfinite(value); });
    if (!is_finite || AreAllZero(query) ||
        !SearchGraph(query, options.ef > 0 ? options.ef : Hnsw::kDefaultEf))
      SearchExactly(query);
  }
  return matches_;
}

void SearchDriver::SearchExactly(std::span<const float> queries) {
  if (!index_->comparison.is_by_distance()) {
    return scorer_.Score(
        queries, [this](int64_t /*query*/, std::span<const float> scores) { TakeBest(scores); });
  }
  const int64_t width = index_->vectors.matrix.cols();
  distance_scores_.resize(index_->size());
  for (; !queries.empty(); queries = queries.subspan(width)) {
    ScoreByDistance(index_->comparison.measure, queries.first(width), *index_->host_vectors,
                    distance_scores_);
    TakeBest(distance_scores_);
  }
}

void SearchDriver::TakeBest(std::span<const float> scores) {
  const bool goes_by_popularity = !index_->candidates.popularity.empty() && AreAllZero(scores);
  if (goes_by_popularity) {
    ranks_.resize(scores.size());
    std::ranges::transform(index_->candidates.popularity, ranks_.begin(),
                           [](int32_t place) { return -static_cast<float>(place); });
  }
  FindTopPositions(goes_by_popularity ? ranks_ : scores, k_ + std::ssize(NextExcluded()), top_);
  best_.resize(top_.size());
  std::ranges::transform(top_, best_.begin(),
                         [&](int32_t row) { return std::pair(scores[row], row); });
  EndQuery();
}

bool SearchDriver::SearchGraph(std::span<const float> query, int ef) {
  const int64_t needed = std::min(k_ + std::ssize(NextExcluded()), index_->size());
  if (std::max<int64_t>(needed, ef) > kMostSearchedInGraph) return false;
  index_->graph->Search(query, needed, ef, scratch_, best_);
  if (std::ssize(best_) < needed) return false;
  EndQuery();
  return true;
}

void SearchDriver::EndQuery() {
  const NamedVectors& all = index_->candidates;
  const std::span<const int32_t> excluded = NextExcluded();
  for (const auto& [score, row] : best_) {
    if (matches_.size() == offsets_.back() + k_) break;
    if (std::ranges::binary_search(excluded, row)) continue;
    rows_.push_back(row);
    matches_.push_back({all.ids.empty() ? row : all.ids[row],
                        all.names.empty() ? "" : std::string_view(all.names[row]), score});
  }
  offsets_.push_back(matches_.size());
}

}  // namespace paddle_lite
