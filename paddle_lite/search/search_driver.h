#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "paddle_lite/inference/row_predictor.h"
#include "paddle_lite/search/index_state.h"

namespace paddle_lite {

// Embeds queries with an index's prompt, and finds their best candidates. Every interface searches
// through it. Only one thread may use it at a time, and its results last until the next search.
class SearchDriver {
 public:
  // The rows that a query must not get, in ascending order.
  using Excluded = std::function<std::span<const int32_t>(int64_t query)>;

  // `threads` and `truncate` default to the model's options.
  SearchDriver(SharedIndex index, std::optional<int> threads, std::optional<bool> truncate);

  const SharedIndex& index() const { return index_; }
  // It gives zeros for a user that training did not see, which find the most popular items.
  RowPredictor& embedder() { return embedder_; }

  // These return each query's matches, one query after another. They allocate nothing unless the
  // batch is the largest so far.
  std::span<const Match> Search(const Inputs& queries, const SearchOptions& options);
  std::span<const Match> SearchVectors(std::span<const float> queries,
                                       const SearchOptions& options);
  // `excluded` takes the place of the options' `exclude`.
  std::span<const Match> SearchVectors(std::span<const float> queries, const SearchOptions& options,
                                       const Excluded& excluded);

  // The row of a match of the last search.
  int32_t RowOf(const Match& match) const { return rows_[&match - matches_.data()]; }
  // Those of one query of the last search.
  std::span<const Match> MatchesOf(int64_t query) const {
    return std::span(matches_).subspan(offsets_[query], offsets_[query + 1] - offsets_[query]);
  }

 private:
  void SearchExactly(std::span<const float> queries);
  void TakeBest(std::span<const float> scores);
  // Returns false if the graph does not lead to enough candidates, or too many are wanted.
  bool SearchGraph(std::span<const float> query, int ef);
  std::span<const int32_t> NextExcluded() const { return (*excluded_)(std::ssize(offsets_) - 1); }
  void EndQuery();

  SharedIndex index_;
  RowPredictor embedder_;
  Scorer scorer_;
  HnswGraph::Scratch scratch_;
  // These two are of the current search.
  int k_ = 0;
  const Excluded* excluded_ = nullptr;
  std::vector<int32_t> named_rows_;
  std::vector<int32_t> top_;
  std::vector<float> ranks_;
  std::vector<float> distance_scores_;
  std::vector<std::pair<float, int32_t>> best_;  // The current query's scores and rows.
  std::vector<Match> matches_;
  std::vector<int32_t> rows_;  // Of those matches.
  std::vector<size_t> offsets_;
};

}  // namespace paddle_lite
