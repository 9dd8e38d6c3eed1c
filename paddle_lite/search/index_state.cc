#include "paddle_lite/search/index_state.h"

#include <algorithm>

#include "paddle_lite/io/text.h"
#include "paddle_lite/model/prompts.h"

namespace paddle_lite {
namespace {

// `start` links the first of the vectors.
std::shared_ptr<const HnswGraph> BuildHnswGraph(const IndexState& index, const NamedVectors& set,
                                                const HnswLinks& start) {
  return std::make_shared<HnswGraph>(set.values, set.width, start,
                                     ThreadCount(index.model->options));
}

// The added rows are numbered on from the highest id, and are the least popular.
void AppendCandidates(NamedVectors more, NamedVectors& all) {
  const int64_t before = all.size();
  all.values.insert(all.values.end(), more.values.begin(), more.values.end());
  for (const auto strings : {&NamedVectors::names, &NamedVectors::texts}) {
    if ((all.*strings).empty() && (more.*strings).empty()) continue;
    (all.*strings).resize(before);
    std::ranges::move(more.*strings, std::back_inserter(all.*strings));
    (all.*strings).resize(all.size());
  }
  if (!all.popularity.empty()) all.popularity.resize(all.size(), INT32_MAX);
  if (all.ids.empty()) return;
  int32_t id = std::ranges::max(all.ids);
  Require(id <= INT32_MAX - more.size(), "the added candidates' numbers would pass {}", INT32_MAX);
  while (std::ssize(all.ids) < all.size()) all.ids.push_back(++id);
}

}  // namespace

IndexState::IndexState(SharedModel source, Towers layers, Comparison how, NamedVectors embedded)
    : model(std::move(source)),
      towers(layers),
      comparison(std::move(how)),
      query_model(WithPrompt(model, comparison.prompts.query)),
      candidates(std::move(embedded)) {
  RequireOneVectorEach(model->graph, towers.query);
  const ExecutionContext context(model, /*threads=*/1);
  vectors = UploadVectors(context.backend(), candidates);
  // Other threads' back ends will read the vectors, so they must be complete.
  context.backend().Wait();
  auto values = std::make_shared<std::vector<float>>(std::exchange(candidates.values, {}));
  if (comparison.is_by_distance()) host_vectors = std::move(values);
}

NamedVectors IndexState::Candidates() const {
  const ExecutionContext context(model, /*threads=*/1);
  NamedVectors copy = candidates;
  copy.values = context.backend().Download(vectors.matrix);
  return copy;
}

SearchLayerNames IndexState::layers() const {
  return {model->graph.node(towers.query).name(), model->graph.node(towers.candidate).name()};
}

const NameLookup& IndexState::name_lookup() const {
  std::call_once(lazy_.is_made, [this] {
    lazy_.lookup.emplace(model->graph, towers.candidate, candidates.names);
  });
  return lazy_.lookup.value();
}

void IndexState::FindRows(std::span<const std::string> names, std::vector<int32_t>& rows) const {
  Require(names.empty() || !candidates.names.empty(),
          "candidates are left out by name, but these have no names");
  rows.clear();
  for (const std::string& name : names) name_lookup().AppendRows(name, rows);
  SortAndDeduplicate(rows);
}

SharedIndex WithGraph(const SharedIndex& index) {
  if (index->graph != nullptr || index->comparison.is_by_distance()) return index;
  auto copy = std::make_shared<IndexState>(*index);
  copy->graph = BuildHnswGraph(*index, index->Candidates(), {});
  return copy;
}

SharedIndex JoinIndexes(const IndexState& index, const IndexState& more) {
  Require(index.model == more.model && index.towers.candidate == more.towers.candidate,
          "expected an index of the same model and the same layer");
  Require(index.comparison.prompts.document == more.comparison.prompts.document,
          "the index's candidates have the prompt \"{}\", and the added ones \"{}\"; give "
          "index.prompts() in the IndexOptions of the added ones",
          index.comparison.prompts.document, more.comparison.prompts.document);
  const std::optional<bool> truncate = index.candidates.truncate;
  Require(!truncate || !more.candidates.truncate || truncate == more.candidates.truncate,
          "the index was made with truncate={}, so the added candidates need the same",
          truncate == true);
  NamedVectors all = index.Candidates();
  AppendCandidates(more.Candidates(), all);
  auto graph = index.graph ? BuildHnswGraph(index, all, index.graph->Links()) : nullptr;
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
  copy->candidates.names = std::move(names);
  return copy;
}

}  // namespace paddle_lite
