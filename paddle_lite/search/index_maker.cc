// Embedding an index's candidates, and reading the texts that a reranker needs of them.

#include <fmt/ranges.h>

#include <algorithm>

#include "paddle_lite/batching/input_batcher.h"
#include "paddle_lite/batching/row_files.h"
#include "paddle_lite/data/encoders/history_encoder.h"
#include "paddle_lite/inference/row_predictor.h"
#include "paddle_lite/model/prompts.h"
#include "paddle_lite/pretrained/published_model.h"
#include "paddle_lite/search/exclusions.h"
#include "paddle_lite/search/index_state.h"
#include "paddle_lite/search/item_catalog.h"

namespace paddle_lite {
namespace {

// A field that holds a list is read as its items, with spaces between them.
std::string FieldAsText(std::string_view field) {
  return fmt::format("{}", fmt::join(SplitField(field, kListMark), " "));
}

// Each sample's text for the tower's TextInput. Empty if it has none.
std::vector<std::string> TextsOfSamples(const Graph& graph, int tower, const Inputs& samples) {
  const Node* input = TextInput(graph, tower);
  if (input == nullptr) return {};
  const Plan plan(graph, {{tower}});
  std::vector<std::string> texts =
      InputBatcher(graph, plan, /*finite_only=*/false, nullptr).Texts(samples, 1, input);
  for (std::string& text : texts) text = FieldAsText(text);
  return texts;
}

// A history's items have no features, so a file can only choose among those of training.
NamedVectors ChooseKnownItems(const SharedModel& model, int tower, const Encoder& history,
                              const DataFiles& files) {
  const NamedVectors all = EmbedKnownItems(ExecutionContext(model).network(), tower, "");
  const NameLookup lookup(model->graph, tower, all.names);
  const PlainColumns item({ItemColumnOf(history)});
  std::vector<int32_t> chosen;
  for (RowFiles rows(files, {&item}, files.notice); rows.Next();)
    rows.ForEachEncoder([&](size_t /*index*/, const Fields& fields) {
      lookup.AppendRows(fields.values[0], chosen);
    });
  Require(!chosen.empty(), "{}: training saw none of its items", files.Name());
  SortAndDeduplicate(chosen);
  NamedVectors items{all.width};
  for (const int32_t row : chosen) {
    std::copy_n(all.values.begin() + row * all.width, all.width, std::back_inserter(items.values));
    items.ids.push_back(all.ids[row]);
    items.names.push_back(all.names[row]);
  }
  items.texts = items.names;
  return items;
}

// What the embedder is going to fill.
NamedVectors NoCandidatesYet(RowPredictor& embedder, int tower, std::optional<bool> truncate) {
  const ModelState& model = *embedder.model();
  RequireOneVectorEach(model.graph, tower);
  NamedVectors candidates{model.graph.node(tower).type().width()};
  if (!embedder.runner().WindowedEncoders(/*truncate=*/false).empty())
    candidates.truncate = truncate.value_or(model.options.truncate);
  return candidates;
}

// A candidate in a file of text is named by the first column that its tower reads.
NamedVectors EmbedCandidateFiles(const SharedModel& model, int tower, const DataFiles& files,
                                 std::optional<bool> truncate) {
  const Graph& graph = model->graph;
  Require(std::ranges::count(files.paths, "-") == 0,
          "candidates have to be in files, and not on standard input");
  for (const std::filesystem::path& path : files.paths) {
    std::error_code absent;
    Require(TextInput(graph, tower) == nullptr || !is_directory(path, absent) ||
                std::ranges::any_of(
                    InputsOf(graph, tower),
                    [](const Node* input) { return input->config->data().has_image(); }),
            "{0}: a folder of documents is searched through a store; make one with `index "
            "--candidates={0} --output=docs.db`",
            path.string());
  }
  const Node& naming = NamingInput(graph, tower);
  if (naming.encoder->traits().log_items != nullptr && graph.node(tower).type().sequence)
    return ChooseKnownItems(model, tower, *naming.encoder, files);

  RowPredictor embedder(model, {{tower}}, {.truncate = truncate, .finite_only = true});
  NamedVectors candidates = NoCandidatesYet(embedder, tower, truncate);
  KeptFields kept;  // The name, and then the text if that is another column.
  if (AreRows(graph.config(), files)) {
    const Node* first = InputsOf(graph, tower)[0];
    kept.columns.push_back(first->encoder->columns()[0]);
    if (const Node* text = TextInput(graph, tower); text != nullptr && text != first)
      kept.columns.push_back(text->encoder->columns()[0]);
  }
  // A category's ids are in the order of their frequency in training.
  const bool has_popularity =
      naming.config->data().has_category() && naming.encoder->learns() && !naming.type().sequence;
  embedder.PredictFiles(files, kept, embedder.batch_size(), [&](const Batch& batch) {
    const std::vector<float>& vectors = embedder.outputs()[0].floats;
    candidates.values.insert(candidates.values.end(), vectors.begin(), vectors.end());
    for (int64_t i = 0; i < batch.samples; ++i) {
      candidates.names.push_back(kept.empty() ? std::to_string(candidates.names.size())
                                              : FieldAsText(batch.kept[i].front()));
      if (!kept.empty()) candidates.texts.push_back(FieldAsText(batch.kept[i].back()));
      if (!has_popularity) continue;
      const int32_t id = batch.columns[naming.column].ids[i];
      candidates.popularity.push_back(naming.encoder->IsItem(id) ? id : INT32_MAX);
    }
  });
  return candidates;
}

}  // namespace

IndexMaker::IndexMaker(SharedModel model, const IndexOptions& options, std::optional<bool> truncate)
    : model_(std::move(model)),
      towers_(ChooseTowers(model_->graph, options.layers)),
      comparison_{options.prompts.value_or(PromptsOf(model_->graph))},
      truncate_(truncate) {
  RequireOneVectorEach(model_->graph, towers_.query);  // Before the long work of embedding.
  // A published model's distance applies only to its `embedding`.
  if (FindPublishedLayer(model_->graph, kEmbeddingLayer) == towers_.candidate)
    comparison_.measure = model_->graph.config().proto().model().source(0).search().measure();
}

SharedIndex IndexMaker::OfFilesOrKnownItems(const DataFiles& files, std::string_view advice) const {
  const SharedModel model = DocumentModel();
  return Make(files.empty()
                  ? EmbedKnownItems(ExecutionContext(model).network(), towers_.candidate, advice)
                  : EmbedCandidateFiles(model, towers_.candidate, files, truncate_));
}

SharedIndex IndexMaker::OfInputs(const Inputs& samples) const {
  RowPredictor embedder(DocumentModel(), {{towers_.candidate}}, {.finite_only = true});
  NamedVectors candidates = NoCandidatesYet(embedder, towers_.candidate, std::nullopt);
  embedder.Predict(samples);
  Require(embedder.inputs().samples > 0, "expected some candidates, got none");
  candidates.values = std::move(embedder.outputs()[0].floats);
  candidates.texts = TextsOfSamples(embedder.model()->graph, towers_.candidate, samples);
  return Make(std::move(candidates));
}

SharedIndex IndexMaker::OfVectors(std::vector<float> vectors) const {
  const int64_t width = model_->graph.node(towers_.candidate).type().width();
  Require(!vectors.empty(), "expected some candidates, got none");
  RequireWholeVectors(vectors, width);
  return Make({width, std::move(vectors)});
}

SharedIndex WithTexts(const IndexState& index, const Inputs& samples) {
  std::vector<std::string> texts =
      TextsOfSamples(index.model->graph, index.towers.candidate, samples);
  Require(texts.empty() || std::ssize(texts) == index.size(),
          "expected a text for each of the {} candidates, got {}", index.size(), texts.size());
  auto copy = std::make_shared<IndexState>(index);
  if (!texts.empty()) copy->candidates.texts = std::move(texts);
  return copy;
}

}  // namespace paddle_lite
