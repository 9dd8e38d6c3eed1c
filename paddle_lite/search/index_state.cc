#include "paddle_lite/search/index_state.h"

#include <algorithm>

#include "paddle_lite/io/text.h"
#include "paddle_lite/model/prompts.h"
#include "paddle_lite/search/candidate_texts.h"
#include "paddle_lite/search/embedded_candidates.h"

namespace paddle_lite {
namespace {

// `start` links the first of the vectors.
std::shared_ptr<const HnswGraph> BuildHnswGraph(const IndexState& index, const VectorSet& set,
                                                const HnswLinks& start) {
  return std::make_shared<HnswGraph>(set.values, set.width, start,
                                     ThreadCount(index.model->options));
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

IndexState::IndexState(SharedModel source, Towers layers, Comparison how, NamedVectors candidates)
    : model(std::move(source)),
      towers(layers),
      comparison(std::move(how)),
      query_model(WithPrompt(model, comparison.prompts.query)),
      ids(std::move(candidates.set.ids)),
      names(std::move(candidates.names)),
      popularity(std::move(candidates.popularity)),
      texts(std::move(candidates.texts)),
      truncate(candidates.truncate) {
  RequireOneVectorEach(model->graph, towers.query);
  const ExecutionContext context(model, /*threads=*/1);
  vectors = UploadVectors(context.backend(), candidates.set);
  // Other threads' back ends will read the vectors, so they must be complete.
  context.backend().Wait();
  if (comparison.is_by_distance())
    host_vectors = std::make_shared<std::vector<float>>(std::move(candidates.set.values));
}

NamedVectors IndexState::Candidates() const {
  const ExecutionContext context(model, /*threads=*/1);
  VectorSet set{vectors.matrix.cols(), context.backend().Download(vectors.matrix), ids};
  return {std::move(set), names, popularity, texts, truncate};
}

SearchLayerNames IndexState::layers() const {
  return {model->graph.node(towers.query).name(), model->graph.node(towers.candidate).name()};
}

const NameLookup& IndexState::name_lookup() const {
  std::call_once(lazy_.is_made,
                 [this] { lazy_.lookup.emplace(model->graph, towers.candidate, names); });
  return lazy_.lookup.value();
}

IndexMaker::IndexMaker(SharedModel model, const IndexOptions& options, std::optional<bool> truncate)
    : model_(std::move(model)),
      towers_(ChooseTowers(model_->graph, options.layers)),
      comparison_(ChooseComparison(model_->graph, towers_, options.prompts)),
      truncate_(truncate) {
  RequireOneVectorEach(model_->graph, towers_.query);  // Before the long work of embedding.
}

SharedIndex IndexMaker::OfFilesOrKnownItems(const DataFiles& files, std::string_view advice) const {
  const SharedModel model = DocumentModel();
  return Make(files.empty()
                  ? EmbedKnownItems(ExecutionContext(model).network(), towers_.candidate, advice)
                  : EmbedCandidateFiles(model, towers_.candidate, files, truncate_));
}

SharedIndex IndexMaker::OfInputs(const Inputs& candidates) const {
  return Make(EmbedCandidates(DocumentModel(), towers_.candidate, candidates));
}

SharedIndex IndexMaker::OfVectors(std::vector<float> vectors) const {
  const int64_t width = model_->graph.node(towers_.candidate).type().width();
  Require(!vectors.empty(), "expected some candidates, got none");
  RequireWholeVectors(vectors, width);
  return Make({{width, std::move(vectors)}});
}

SharedModel IndexMaker::DocumentModel() const {
  return WithPrompt(model_, comparison_.prompts.document);
}

SharedIndex IndexMaker::Make(NamedVectors candidates) const {
  return std::make_shared<IndexState>(model_, towers_, comparison_, std::move(candidates));
}

SharedIndex WithGraph(const SharedIndex& index) {
  if (index->graph != nullptr || index->comparison.is_by_distance()) return index;
  auto copy = std::make_shared<IndexState>(*index);
  copy->graph = BuildHnswGraph(*index, index->Candidates().set, {});
  return copy;
}

SharedIndex JoinIndexes(const IndexState& index, const IndexState& more) {
  Require(index.model == more.model && index.towers.candidate == more.towers.candidate,
          "expected an index of the same model and the same layer");
  Require(index.comparison.prompts.document == more.comparison.prompts.document,
          "the index's candidates have the prompt \"{}\", and the added ones \"{}\"; give "
          "index.prompts() in the IndexOptions of the added ones",
          index.comparison.prompts.document, more.comparison.prompts.document);
  Require(!index.truncate || !more.truncate || index.truncate == more.truncate,
          "the index was made with truncate={}, so the added candidates need the same",
          index.truncate == true);
  NamedVectors all = index.Candidates();
  AppendCandidates(more.Candidates(), all);
  auto graph = index.graph ? BuildHnswGraph(index, all.set, index.graph->Links()) : nullptr;
  auto joined =
      std::make_shared<IndexState>(index.model, index.towers, index.comparison, std::move(all));
  joined->graph = std::move(graph);
  joined->files = index.files;
  return joined;
}

SharedIndex WithNames(const IndexState& index, std::vector<std::string> names) {
  Require(std::ssize(names) == index.size(),
          "expected a name for each of the {} candidates, got {}", index.size(), names.size());
  for (const std::string& name : names)
    Require(name.find('\0') == std::string::npos && IsValidUtf8(name),
            "expected names in UTF-8 without zero bytes");
  auto copy = std::make_shared<IndexState>(index);
  copy->names = std::move(names);
  return copy;
}

SharedIndex WithTexts(const IndexState& index, const Inputs& samples) {
  std::vector<std::string> texts =
      TextsOfSamples(index.model->graph, index.towers.candidate, samples);
  Require(texts.empty() || std::ssize(texts) == index.size(),
          "expected a text for each of the {} candidates, got {}", index.size(), texts.size());
  auto copy = std::make_shared<IndexState>(index);
  if (!texts.empty()) copy->texts = std::move(texts);
  return copy;
}

}  // namespace paddle_lite
