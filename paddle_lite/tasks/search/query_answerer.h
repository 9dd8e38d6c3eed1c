#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/inference/kept_columns.h"
#include "paddle_lite/search/exclusions.h"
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
  // Call it after the last query.
  void WarnIfNoUserWasFound() const {
    if (of_users_) of_users_->WarnIfNoUserWasFound();
  }

  // Calls `write` with the JSON for each sample of `kept`, which has their fields. They are those
  // of the embedder's last batch, which was `inputs`, from `first` on.
  void Answer(const Batch& inputs, int64_t first, const Batch& kept,
              const std::function<void(std::string)>& write);

 private:
  void Exclude(const schema::Data& data);
  // The rows that a query must not get, in ascending order. One that lists its items has no user to
  // look up, and loses those instead.
  std::span<const int32_t> ExcludedRows(const Batch& inputs, int64_t sample,
                                        const std::string& user);
  std::string JsonOfMatches(int64_t query, const Batch& kept);

  std::shared_ptr<SearchDriver> driver_;
  const IndexState& index_;
  std::shared_ptr<Reranker> reranker_;
  size_t k_;
  SearchOptions options_;
  KeptColumns kept_;
  std::vector<int32_t> named_rows_;  // Those that no query gets.
  std::optional<Exclusions> of_users_;
  std::vector<int32_t> excluded_;
  size_t query_field_ = 0;  // Where the reranker finds a query's text.
  std::string truncated_name_ = "truncated";
};

}  // namespace paddle_lite
