#include "tools/server/served_model.h"

#include <algorithm>
#include <functional>
#include <random>
#include <utility>

#include "base/check.h"
#include "tools/server/parameters.h"

namespace paddle_lite::server {
namespace {

uint64_t DrawSeed() {
  std::random_device device;
  return std::uniform_int_distribution<uint64_t>()(device);
}

}  // namespace

ServedModel::ServedModel(const ServerOptions& options, MemoryBudget& memory, Metrics& metrics)
    : options_(options.model),
      limits_(options.limits),
      memory_(memory),
      seed_(options_.seed.value_or(DrawSeed())),
      model_(options_.load()),
      rows_(options.limits, memory, metrics),
      texts_(model_, options, seed_, memory, metrics) {
  // A fault in the flags shows now, and no request ever makes the server open a file.
  if (!options_.index.empty()) index_ = Index::Load(model_, options_.index);
  if (!options_.vectors.candidates.empty()) index();
  if (!options_.vectors.layers.empty()) embedder();
}

Predictor ServedModel::MakePredictor(const std::string& layer) const {
  return Predictor(model_, {.layers = {layer}, .threads = options_.threads});
}

Predictor& ServedModel::predictor() {
  if (!predictor_) {
    predictor_.emplace(
        model_, PredictorOptions{.k = options_.labels, .threads = options_.threads, .seed = seed_});
  }
  return *predictor_;
}

Predictor& ServedModel::embedder() {
  if (!embedder_) {
    const std::vector<std::string>& layers = options_.vectors.layers;
    embedder_ = MakePredictor(layers.empty() ? model_.VectorLayer() : layers[0]);
  }
  const Output& output = embedder_->outputs()[0];
  Require(!output.is_sequence,
          "the model has no embedding: its layer \"{}\" gives a vector for each token; --layers "
          "names another",
          output.layer);
  return *embedder_;
}

Predictor& ServedModel::reranker() {
  if (!reranker_) {
    const Output& output = predictor().outputs()[0];
    const bool has_one_score =
        !output.is_sequence && (output.shape.empty() || output.shape.back() == 1);
    Require(has_one_score && predictor().columns().size() == 2,
            "the model is no reranker, which reads two texts and gives one score");
    reranker_ = MakePredictor(std::string(output.layer));
  }
  return *reranker_;
}

const Index& ServedModel::index() {
  if (index_) return *index_;
  constexpr const char* kNoItems =
      "the model has no vocabulary of items to search; start the server with --candidates";
  const IndexOptions& options = options_.vectors;
  if (!options.candidates.empty()) return index_.emplace(model_, options);
  // Running a text model on every token of its vocabulary could hold up all requests for hours.
  const SearchLayerNames layers = model_.SearchLayers(options.layers);
  const Predictor items(model_, {.layers = {layers.candidate}});
  const bool is_table =
      items.outputs()[0].is_sequence && layers.query != layers.candidate;  // As a history's is.
  Require(is_table || !std::ranges::all_of(items.columns(), &InputColumn::is_sequence), kNoItems);
  try {
    return index_.emplace(model_, options);
  } catch (const Error&) {
    Fail(kNoItems);
  }
}

Predictor& ServedModel::query_embedder() {
  if (!query_embedder_) {
    const SearchLayerNames layers = index().layers();
    query_embedder_.emplace(
        model_.WithPrompt(index().prompts().query),
        PredictorOptions{.layers = {layers.query},
                         .threads = options_.threads,
                         .zeroes_unknown_users = layers.query != layers.candidate});
  }
  return *query_embedder_;
}

const std::vector<int64_t>& ServedModel::longest_names() {
  if (longest_names_.empty()) {
    std::vector<int64_t> sizes(index().size());
    std::ranges::transform(index().names(), sizes.begin(),
                           [](const std::string& name) { return std::ssize(ToText(name)); });
    std::vector<int64_t> longest(std::min<size_t>(sizes.size(), kMaxNeighbors));
    std::ranges::partial_sort_copy(sizes, longest, std::greater());
    longest_names_ = std::move(longest);
  }
  return longest_names_;
}

Searcher& ServedModel::searcher() {
  if (!searcher_) searcher_.emplace(index(), options_.threads);
  return *searcher_;
}

}  // namespace paddle_lite::server
