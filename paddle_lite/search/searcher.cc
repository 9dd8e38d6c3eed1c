#include "paddle_lite/search/index_state.h"
#include "paddle_lite/search/input_embedder.h"

namespace paddle_lite {

class Searcher::Runner {
 public:
  Runner(std::shared_ptr<const IndexState> index, int threads)
      : index_(std::move(index)),
        context_(index_->model, threads),
        embedder_(context_.network(), index_->towers.query,
                  index_->model.state().options.on_notice),
        search_(*index_, context_.backend()) {}

  std::span<const Match> Search(const Inputs& queries, const SearchOptions& options) {
    return SearchVectors(embedder_.Embed(queries, index_->towers.query != index_->towers.candidate),
                         options);
  }

  std::span<const Match> SearchVectors(std::span<const float> queries,
                                       const SearchOptions& options) {
    Require(options.exclude.empty() || !index_->names.empty(),
            "candidates are left out by name, but these have no names");
    excluded_.clear();
    for (const std::string& name : options.exclude)
      index_->name_lookup().AppendRows(name, excluded_);
    SortAndDeduplicate(excluded_);
    return search_.Run(queries, options,
                       [this](int64_t /*query*/) { return std::span<const int32_t>(excluded_); });
  }

  std::span<const UnseenValues> unseen() const { return embedder_.unseen(); }

 private:
  std::shared_ptr<const IndexState> index_;
  ExecutionContext context_;
  InputEmbedder embedder_;
  TopSearch search_;
  std::vector<int32_t> excluded_;
};

Searcher::Searcher(const Index& index, int threads)
    : runner_("Searcher", std::make_unique<Runner>(index.state_.checked(), threads)) {}

Searcher::Searcher(Searcher&&) noexcept = default;
Searcher& Searcher::operator=(Searcher&&) noexcept = default;
Searcher::~Searcher() = default;

std::span<const Match> Searcher::Search(const Inputs& queries, int k) {
  return runner_->Search(queries, {k});
}

std::span<const Match> Searcher::SearchVectors(std::span<const float> queries, int k) {
  return runner_->SearchVectors(queries, {k});
}

std::span<const Match> Searcher::Search(const Inputs& queries, const SearchOptions& options) {
  return runner_->Search(queries, options);
}

std::span<const Match> Searcher::SearchVectors(std::span<const float> queries,
                                               const SearchOptions& options) {
  return runner_->SearchVectors(queries, options);
}

std::span<const UnseenValues> Searcher::unseen() const { return runner_->unseen(); }

}  // namespace paddle_lite
