#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "paddle_lite/search/index_state.h"

namespace paddle_lite {

// Finds the best candidates of an index for one thread.
class TopSearch {
 public:
  // The rows that a query must not get, in ascending order.
  using Excluded = std::function<std::span<const int32_t>(int64_t query)>;

  TopSearch(const IndexState& index, Backend& backend)
      : index_(index), scorer_(backend, index.vectors) {}

  // Ignores the options' `exclude`. Returns each query's matches, one query after another.
  std::span<const Match> Run(std::span<const float> queries, const SearchOptions& options,
                             const Excluded& excluded);
  // The row of a match of the last run.
  int32_t RowOf(const Match& match) const { return rows_[&match - matches_.data()]; }
  // Those of one query of the last run.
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

  const IndexState& index_;
  Scorer scorer_;
  HnswGraph::Scratch scratch_;
  // These two are of the current run.
  int k_ = 0;
  const Excluded* excluded_ = nullptr;
  std::vector<int32_t> top_;
  std::vector<float> ranks_;
  std::vector<float> distance_scores_;
  std::vector<std::pair<float, int32_t>> best_;  // The current query's scores and rows.
  std::vector<Match> matches_;
  std::vector<int32_t> rows_;  // Of those matches.
  std::vector<size_t> offsets_;
};


}  // namespace paddle_lite
