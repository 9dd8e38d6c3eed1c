#include "paddle_lite/inference/result_memory.h"
#include "paddle_lite/search/index_state.h"
#include "paddle_lite/search/input_embedder.h"

namespace paddle_lite {

class Searcher::Runner {
 public:
  Runner(std::shared_ptr<const IndexState> index, int threads)
      : index_(std::move(index)),
        context_(index_->query_model.shared_state(), threads),
        embedder_(context_, index_->towers.query, context_.options().on_notice),
        search_(*index_, context_.backend()) {}

  Matches Search(const Inputs& queries, const SearchOptions& options) {
    return SearchVectors(embedder_.Embed(queries, index_->towers.query != index_->towers.candidate),
                         options);
  }

  Matches SearchVectors(std::span<const float> queries, const SearchOptions& options) {
    Require(options.exclude.empty() || !index_->names.empty(),
            "candidates are left out by name, but these have no names");
    excluded_.clear();
    for (const std::string& name : options.exclude)
      index_->name_lookup().AppendRows(name, excluded_);
    SortAndDeduplicate(excluded_);
    const std::span<const Match> matches = search_.Run(queries, options, [this](int64_t /*query*/) {
      return std::span<const int32_t>(excluded_);
    });
    ReuseOrReplace(results_);
    results_->index = index_;
    results_->matches.assign(matches.begin(), matches.end());
    return {results_->matches, results_};
  }

  std::span<const UnseenValues> unseen() const { return embedder_.unseen(); }

 private:
  struct Results {
    std::shared_ptr<const IndexState> index;  // It has the names.
    std::vector<Match> matches;
  };

  std::shared_ptr<const IndexState> index_;
  ExecutionContext context_;
  InputEmbedder embedder_;
  TopSearch search_;
  std::vector<int32_t> excluded_;
  std::shared_ptr<Results> results_;
};

Searcher::Searcher(const Index& index, int threads)
    : runner_("Searcher", std::make_unique<Runner>(index.state_.checked(), threads)) {}

Searcher::Searcher(Searcher&&) noexcept = default;
Searcher& Searcher::operator=(Searcher&&) noexcept = default;
Searcher::~Searcher() = default;

Matches Searcher::Search(const Inputs& queries, int k) { return runner_->Search(queries, {k}); }

Matches Searcher::SearchVectors(std::span<const float> queries, int k) {
  return runner_->SearchVectors(queries, {k});
}

Matches Searcher::Search(const Inputs& queries, const SearchOptions& options) {
  return runner_->Search(queries, options);
}

Matches Searcher::SearchVectors(std::span<const float> queries, const SearchOptions& options) {
  return runner_->SearchVectors(queries, options);
}

std::span<const UnseenValues> Searcher::unseen() const { return runner_->unseen(); }

}  // namespace paddle_lite
