#include "paddle_lite/api/search.h"
#include "paddle_lite/inference/result_memory.h"
#include "paddle_lite/search/index_state.h"
#include "paddle_lite/search/search_driver.h"

namespace paddle_lite {

static_assert(Index::kLargeSize == Hnsw::kLargeSize);

Index::Index(const Model& model, const IndexOptions& options)
    : Index(IndexMaker(model.shared_state(), options)
                .OfFilesOrKnownItems(model.state().Files(options.candidates),
                                     "give the candidates, in files or to Index::Of")) {}

Index Index::Of(const Model& model, const Inputs& candidates, const IndexOptions& options) {
  Require(options.candidates.empty(), "expected candidates in memory or in files, got both");
  return Index(IndexMaker(model.shared_state(), options).OfInputs(candidates));
}

Index Index::OfVectors(const Model& model, std::vector<float> vectors,
                       const IndexOptions& options) {
  Require(options.candidates.empty(), "expected candidates in memory or in files, got both");
  return Index(IndexMaker(model.shared_state(), options).OfVectors(std::move(vectors)));
}

Index Index::Load(const Model& model, const std::filesystem::path& path) {
  return Index(LoadIndex(model.shared_state(), path));
}

Index Index::Update(const Model& model, const std::filesystem::path& path,
                    const std::function<Index(const Index&)>& change) {
  return Index(UpdateIndex(model.shared_state(), path, [&](const SharedIndex& index) {
    return change(Index(index)).state_.checked();
  }));
}

Index Index::Approximate() const { return Index(WithGraph(state_.checked())); }
Index Index::Plus(const Index& more) const { return Index(JoinIndexes(*state_, *more.state_)); }
Index Index::WithTextsOf(const Inputs& samples) const { return Index(WithTexts(*state_, samples)); }
void Index::Save(const std::filesystem::path& path) const { SaveIndex(*state_, path); }

Index Index::Named(std::vector<std::string> names) const {
  return Index(WithNames(*state_, std::move(names)));
}

int64_t Index::size() const { return state_->size(); }
std::span<const std::string> Index::names() const { return state_->candidates.names; }
SearchLayerNames Index::layers() const { return state_->layers(); }
SearchPrompts Index::prompts() const { return state_->comparison.prompts; }

struct Searcher::State {
  struct Results {
    SharedIndex index;  // It has the names.
    std::vector<Match> matches;
  };

  State(const SharedIndex& index, int threads) : driver(index, threads, std::nullopt) {}

  Matches Own(std::span<const Match> matches) {
    ReuseOrReplace(results);
    results->index = driver.index();
    results->matches.assign(matches.begin(), matches.end());
    return {results->matches, results};
  }

  SearchDriver driver;
  std::shared_ptr<Results> results;
};

Searcher::Searcher(const Index& index, int threads)
    : state_("Searcher", std::make_unique<State>(index.state_.checked(), threads)) {}

Searcher::Searcher(Searcher&&) noexcept = default;
Searcher& Searcher::operator=(Searcher&&) noexcept = default;
Searcher::~Searcher() = default;

Matches Searcher::Search(const Inputs& queries, int k) { return Search(queries, SearchOptions{k}); }

Matches Searcher::SearchVectors(std::span<const float> queries, int k) {
  return SearchVectors(queries, SearchOptions{k});
}

Matches Searcher::Search(const Inputs& queries, const SearchOptions& options) {
  return state_->Own(state_->driver.Search(queries, options));
}

Matches Searcher::SearchVectors(std::span<const float> queries, const SearchOptions& options) {
  return state_->Own(state_->driver.SearchVectors(queries, options));
}

std::span<const UnseenValues> Searcher::unseen() const {
  return state_->driver.embedder().unseen();
}

}  // namespace paddle_lite
