#include <algorithm>

#include "paddle_lite/io/text.h"
#include "paddle_lite/search/candidate_texts.h"
#include "paddle_lite/search/embedded_files.h"
#include "paddle_lite/search/index_state.h"
#include "paddle_lite/search/input_embedder.h"

namespace paddle_lite {
namespace {

// An index of the same model and files as `index`.
std::shared_ptr<IndexState> WithCandidates(const IndexState& index, NamedVectors candidates,
                                           std::shared_ptr<const HnswGraph> graph) {
  auto state = std::make_shared<IndexState>(index.model, index.towers, index.comparison,
                                            std::move(candidates));
  state->graph = std::move(graph);
  state->files = index.files;
  return state;
}

// `start` links the first of the candidates.
std::shared_ptr<const IndexState> WithGraph(const IndexState& index, NamedVectors candidates,
                                            const HnswLinks& start) {
  auto graph = std::make_shared<HnswGraph>(candidates.set.values, candidates.set.width, start,
                                           ThreadCount(index.model.state().options));
  return WithCandidates(index, std::move(candidates), std::move(graph));
}

// The added rows are numbered on from the highest id, and are the least popular.
void AppendCandidates(NamedVectors more, NamedVectors& all) {
  const int64_t before = all.set.size();
  all.set.values.insert(all.set.values.end(), more.set.values.begin(), more.set.values.end());
  for (const auto strings : {&NamedVectors::names, &NamedVectors::texts}) {
    if ((all.*strings).empty() && (more.*strings).empty()) continue;
    (all.*strings).resize(before);
    std::ranges::move(more.*strings, std::back_inserter(all.*strings));
    (all.*strings).resize(all.set.size());
  }
  if (!all.popularity.empty()) all.popularity.resize(all.set.size(), INT32_MAX);
  if (all.set.ids.empty()) return;
  int32_t id = std::ranges::max(all.set.ids);
  Require(id <= INT32_MAX - more.set.size(), "the added candidates' numbers would pass {}",
          INT32_MAX);
  while (std::ssize(all.set.ids) < all.set.size()) all.set.ids.push_back(++id);
}

}  // namespace

std::shared_ptr<const IndexState> IndexNamedItems(const Model& model, const IndexOptions& options,
                                                  std::string_view advice) {
  const Towers towers = ChooseTowers(model.state().graph, options.layers);
  RequireOneVectorEach(model.state().graph, towers.query);  // Before the long work of embedding.
  const Comparison comparison = ChooseComparison(model, towers, options.prompts);
  const ExecutionContext context(model.WithPrompt(comparison.prompts.document).shared_state());
  return std::make_shared<IndexState>(
      model, towers, comparison,
      options.candidates.empty() ? EmbedKnownItems(context.network(), towers.candidate, advice)
                                 : EmbedCandidateFiles(context, towers.candidate,
                                                       model.state().Files(options.candidates)));
}

IndexState::IndexState(Model source, Towers layers, Comparison how, NamedVectors candidates)
    : model(std::move(source)),
      towers(layers),
      comparison(std::move(how)),
      query_model(model.WithPrompt(comparison.prompts.query)),
      ids(std::move(candidates.set.ids)),
      names(std::move(candidates.names)),
      popularity(std::move(candidates.popularity)),
      texts(std::move(candidates.texts)) {
  RequireOneVectorEach(model.state().graph, towers.query);
  const ExecutionContext context(model.shared_state(), /*threads=*/1);
  vectors = UploadVectors(context.backend(), candidates.set);
  // Other threads' back ends will read the vectors, so they must be complete.
  context.backend().Wait();
  if (comparison.is_by_distance()) host_vectors = std::move(candidates.set.values);
}

NamedVectors IndexState::Candidates() const {
  const ExecutionContext context(model.shared_state(), /*threads=*/1);
  return {{vectors.matrix.cols(), context.backend().Download(vectors.matrix), ids},
          names,
          popularity,
          texts};
}

const NameLookup& IndexState::name_lookup() const {
  std::call_once(has_name_lookup_, [this] {
    name_lookup_.emplace(names,
                         NamingInput(model.state().graph, towers.candidate).encoder->name_rules());
  });
  return name_lookup_.value();
}

Index::Index(const Model& model, const IndexOptions& options)
    : Index(IndexNamedItems(model, options, "give the candidates, in files or to Index::Of")) {}

Index Index::Of(const Model& model, const Inputs& candidates, const IndexOptions& options) {
  const Graph& graph = model.state().graph;
  const Towers towers = ChooseTowers(graph, options.layers);
  RequireOneVectorEach(graph, towers.candidate);
  const ExecutionContext context(
      model.WithPrompt(options.prompts.value_or(model.Prompts()).document).shared_state());
  InputEmbedder embedder(context, towers.candidate, context.options().on_notice);
  return OfVectors(model, std::move(embedder.Embed(candidates)), options).WithTextsOf(candidates);
}

Index Index::OfVectors(const Model& model, std::vector<float> vectors,
                       const IndexOptions& options) {
  const Towers towers = ChooseTowers(model.state().graph, options.layers);
  const int64_t width = model.state().graph.node(towers.candidate).type().width();
  Require(options.candidates.empty(), "expected candidates in memory or in files, got both");
  Require(!vectors.empty(), "expected some candidates, got none");
  RequireWholeVectors(vectors, width);
  return Index(std::make_shared<IndexState>(model, towers,
                                            ChooseComparison(model, towers, options.prompts),
                                            NamedVectors{{width, std::move(vectors)}}));
}

Index Index::Approximate() const {
  return is_approximate() || state_->comparison.is_by_distance()
             ? *this
             : Index(WithGraph(*state_, state_->Candidates(), {}));
}

Index Index::Plus(const Index& more) const {
  Require(&state_->model.state() == &more.state_->model.state() &&
              state_->towers.candidate == more.state_->towers.candidate,
          "expected an index of the same model and the same layer");
  Require(prompts().document == more.prompts().document,
          "the index's candidates have the prompt \"{}\", and the added ones \"{}\"; give "
          "index.prompts() in the IndexOptions of the added ones",
          prompts().document, more.prompts().document);
  NamedVectors all = state_->Candidates();
  AppendCandidates(more.state_->Candidates(), all);
  return Index(is_approximate() ? WithGraph(*state_, std::move(all), state_->graph->Links())
                                : WithCandidates(*state_, std::move(all), nullptr));
}

Index Index::Named(std::vector<std::string> names) const {
  Require(std::ssize(names) == size(), "expected a name for each of the {} candidates, got {}",
          size(), names.size());
  for (const std::string& name : names)
    Require(name.find('\0') == std::string::npos && IsValidUtf8(name),
            "expected names in UTF-8 without zero bytes");
  NamedVectors candidates = state_->Candidates();
  candidates.names = std::move(names);
  return Index(WithCandidates(*state_, std::move(candidates), state_->graph));
}

Index Index::WithTextsOf(const Inputs& samples) const {
  std::vector<std::string> texts = TextsOfSamples(state_->model, state_->towers.candidate, samples);
  if (texts.empty()) return *this;
  Require(std::ssize(texts) == size(), "expected a text for each of the {} candidates, got {}",
          size(), texts.size());
  NamedVectors candidates = state_->Candidates();
  candidates.texts = std::move(texts);
  return Index(WithCandidates(*state_, std::move(candidates), state_->graph));
}

int64_t Index::size() const { return state_->size(); }
std::span<const std::string> Index::names() const { return state_->names; }
bool Index::is_approximate() const { return state_->graph != nullptr; }

SearchPrompts Index::prompts() const { return state_->comparison.prompts; }

SearchLayerNames Index::layers() const {
  const Graph& graph = state_->model.state().graph;
  return {graph.node(state_->towers.query).name(), graph.node(state_->towers.candidate).name()};
}

}  // namespace paddle_lite
