#include "paddle_lite/search/store/store_driver.h"

#include <algorithm>

#include "paddle_lite/io/text.h"
#include "paddle_lite/model/prompts.h"
#include "paddle_lite/model/saved_work.h"
#include "paddle_lite/search/index_state.h"

namespace paddle_lite {
namespace {

void RequireTextTowers(const Graph& graph, Towers towers) {
  for (const int tower : {towers.query, towers.candidate}) {
    RequireOneVectorEach(graph, tower);
    const Node* text = TextInput(graph, tower);
    const auto reads_that_text = [&](const Node* input) {
      return std::ranges::all_of(input->encoder->columns(), [&](const ColumnRef& column) {
        return column.is_optional || column.IsSameAs(text->encoder->columns()[0]);
      });
    };
    Require(text != nullptr && std::ranges::all_of(InputsOf(graph, tower), reads_that_text),
            "a store needs a model that embeds one text, but \"{}\" reads other data; for those, "
            "write a .safetensors index",
            graph.node(tower).name());
  }
}

}  // namespace

StoreDriver::StoreDriver(SharedModel model, const std::filesystem::path& path,
                         const IndexOptions* options, std::optional<int> threads)
    : model_(std::move(model)),
      path_(path),
      threads_(
          ThreadCount(WithThreads(model_->options, threads.value_or(model_->options.threads)))),
      fingerprint_(FingerprintOf(model_)) {
  std::error_code ignored;  // Opening the file reports any fault of its path.
  absolute_path_ = absolute(path, ignored);
  if (options == nullptr) {
    Open(nullptr);
    return;
  }
  RequireNoOtherWork(path, SavedWork::kStore);
  const Graph& graph = model_->graph;
  const IndexMaker maker(model_, *options);
  const Towers towers = maker.towers();
  RequireTextTowers(graph, towers);
  Require(!maker.comparison().is_by_distance(),
          "a store compares vectors by dot product or cosine, but this model asks for a distance; "
          "write a .safetensors index");
  const StoreSettings settings{fingerprint_, graph.node(towers.query).name(),
                               graph.node(towers.candidate).name(), maker.comparison().prompts,
                               graph.node(towers.candidate).type().width()};
  Open(&settings);
  Require(options->layers.empty() ||
              (towers_.query == towers.query && towers_.candidate == towers.candidate),
          "{}: the store was made with the layers \"{}\" and \"{}\"; for others, make a new one",
          path.string(), store_->settings().query_layer, store_->settings().candidate_layer);
  Require(!options->prompts || options->prompts == store_->settings().prompts,
          "{}: the store was made with other prompts; for these, make a new one", path.string());
}

Towers StoreDriver::TowersOfStore(const StoreSettings& settings) const {
  Require(
      settings.model == fingerprint_,
      "the store was made by another model, or by this one with other weights; give that model, "
      "or make a new store");
  const Graph& graph = model_->graph;
  const Towers towers = ChooseTowers(graph, {settings.query_layer, settings.candidate_layer});
  RequireTextTowers(graph, towers);
  Require(settings.width == graph.node(towers.query).type().width(), "its width is damaged");
  return towers;
}

void StoreDriver::Open(const StoreSettings* new_settings) {
  store_ = std::make_unique<DocumentStore>(path_, new_settings);
  towers_ = AtPlace(path_.string(), [&] { return TowersOfStore(store_->settings()); });
}

DocumentStore& StoreDriver::store() {
  if (!store_->database().IsReplaced()) return *store_;
  auto fresh = std::make_unique<DocumentStore>(absolute_path_);
  const Towers towers = AtPlace(path_.string(), [&] { return TowersOfStore(fresh->settings()); });
  Require(towers.query == towers_.query && towers.candidate == towers_.candidate &&
              fresh->settings().prompts == store_->settings().prompts,
          "{}: a store with other layers or prompts has taken its place; open it again",
          path_.string());
  store_ = std::move(fresh);
  return *store_;
}

RowPredictor& StoreDriver::query_embedder() {
  if (query_embedder_) return *query_embedder_;
  return query_embedder_.emplace(WithPrompt(model_, store_->settings().prompts.query),
                                 Goal{{towers_.query}}, InferenceOptions{.threads = threads_});
}

RowPredictor& StoreDriver::document_embedder() {
  if (document_embedder_) return *document_embedder_;
  return document_embedder_.emplace(WithPrompt(model_, store_->settings().prompts.document),
                                    Goal{{towers_.candidate}},
                                    InferenceOptions{.threads = threads_, .truncate = false});
}

RowPredictor& StoreDriver::query_reader() {
  if (query_reader_) return *query_reader_;
  const ColumnRef& text = TextInput(model_->graph, towers_.query)->encoder->columns()[0];
  return query_reader_.emplace(model_, Goal{{towers_.query}},
                               InferenceOptions{.threads = 1, .text_columns = {text}});
}

std::vector<Hit> StoreDriver::Search(std::string_view query, const StoreSearchOptions& options,
                                     const Notice& notice) {
  const bool is_embedded = options.mode != SearchMode::kKeyword && !Trim(query).empty();
  const auto vector =
      is_embedded ? EmbedTexts(query_embedder(), {&query, 1}) : std::span<const float>();
  return SearchStore(store(), query, vector, options, notice);
}

std::span<const float> EmbedTexts(RowPredictor& embedder, std::span<const std::string_view> texts) {
  embedder.Predict({{embedder.columns()[0].name, texts}});
  return embedder.outputs()[0].floats;
}

}  // namespace paddle_lite
