#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "paddle_lite/inference/kept_columns.h"
#include "paddle_lite/search/search_driver.h"
#include "paddle_lite/tasks/rerank/reranker.h"
#include "proto/requests/search.pb.h"

namespace paddle_lite {

// Answers the queries of one `nearest` request, once the driver has embedded them.
class QueryAnswerer {
 public:
  // It keeps no reference to the request. `reranker` may be null.
  QueryAnswerer(const schema::NearestRequest& request, std::shared_ptr<SearchDriver> driver,
                std::shared_ptr<Reranker> reranker);

  // What it reads of each query besides the embedding.
  const KeptFields& fields() const { return kept_.fields(); }
  const CandidateFilter& filter() const { return filter_; }

  // Calls `write` with the JSON for each sample of `kept`, which has their fields. They are those
  // of the embedder's last batch, which was `inputs`, from `first` on.
  void Answer(const Batch& inputs, int64_t first, const Batch& kept,
              const std::function<void(std::string)>& write);

 private:
  void Exclude(const schema::Data& data);
  std::string JsonOfMatches(const TopSearch& search, int64_t query, const Batch& kept);

  std::shared_ptr<SearchDriver> driver_;
  const IndexState& index_;
  std::shared_ptr<Reranker> reranker_;
  size_t k_;
  SearchOptions options_;
  KeptColumns kept_;
  CandidateFilter filter_;
  size_t query_field_ = 0;  // Where the reranker finds a query's text.
  std::string truncated_name_ = "truncated";
};

}  // namespace paddle_lite
