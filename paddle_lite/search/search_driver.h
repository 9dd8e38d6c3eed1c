#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/inference/row_predictor.h"
#include "paddle_lite/search/candidate_filter.h"
#include "paddle_lite/search/top_search.h"

namespace paddle_lite {

// Embeds queries with an index's prompt, and finds their best candidates. Every interface searches
// through it. Only one thread may use it at a time, and its results last until the next search.
class SearchDriver {
 public:
  // `threads` and `truncate` default to the model's options.
  SearchDriver(SharedIndex index, std::optional<int> threads, std::optional<bool> truncate);

  const SharedIndex& index() const { return index_; }
  // It gives zeros for a user that training did not see, which find the most popular items.
  RowPredictor& embedder() { return embedder_; }

  // Both return each query's matches, one query after another. They allocate nothing unless the
  // batch is the largest so far.
  std::span<const Match> Search(const Inputs& queries, const SearchOptions& options);
  std::span<const Match> SearchVectors(std::span<const float> queries,
                                       const SearchOptions& options);

  // Searches for samples of the embedder's last batch, which was `inputs`: from `first` on, one for
  // each sample of `kept`, which has their kept texts. The filter takes the place of the options'
  // `exclude`.
  const TopSearch& SearchSamples(const Batch& inputs, int64_t first, const Batch& kept,
                                 const SearchOptions& options, CandidateFilter& filter);

 private:
  SharedIndex index_;
  RowPredictor embedder_;
  TopSearch search_;
  CandidateFilter by_name_;
};

}  // namespace paddle_lite
