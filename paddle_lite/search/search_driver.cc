#include "paddle_lite/search/search_driver.h"
#include <utility>

namespace paddle_lite {

SearchDriver::SearchDriver(SharedIndex index, std::optional<int> threads,
                           std::optional<bool> truncate)
    : index_(std::move(index)),
      embedder_(index_->query_model, {{index_->towers.query}},
                {.threads = threads,
                 .truncate = truncate,
                 .finite_only = true,
                 .zeroes_unknown_users = index_->towers.query != index_->towers.candidate}),
      search_(*index_, embedder_.context().backend()),
      by_name_(*index_) {}

std::span<const Match> SearchDriver::Search(const Inputs& queries, const SearchOptions& options) {
  embedder_.Predict(queries);
  if (embedder_.outputs().empty()) return SearchVectors({}, options);
  return SearchVectors(embedder_.outputs()[0].floats, options);
}

std::span<const Match> SearchDriver::SearchVectors(std::span<const float> queries,
                                                   const SearchOptions& options) {
  by_name_.ExcludeNames(options.exclude);
  return search_.Run(queries, options, [this](int64_t /*query*/) { return by_name_.named_rows(); });
}

const TopSearch& SearchDriver::SearchSamples(const Batch& inputs, int64_t first, const Batch& kept,
                                             const SearchOptions& options,
                                             CandidateFilter& filter) {
  const int64_t width = index_->vectors.matrix.cols();
  search_.Run(std::span(embedder_.outputs()[0].floats).subspan(first * width, kept.samples * width),
              options, [&](int64_t query) {
                return filter.by_user()
                           ? filter.RowsFor(inputs, first + query, kept.kept[query].back())
                           : filter.named_rows();
              });
  return search_;
}

}  // namespace paddle_lite
