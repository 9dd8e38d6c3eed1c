#include "paddle_lite/search/embedded_candidates.h"

#include <algorithm>

#include "paddle_lite/batching/row_files.h"
#include "paddle_lite/data/encoders/history_encoder.h"
#include "paddle_lite/inference/row_predictor.h"
#include "paddle_lite/search/candidate_texts.h"
#include "paddle_lite/search/exclusions.h"

namespace paddle_lite {
namespace {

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
  NamedVectors items{{all.set.width}};
  for (const int32_t row : chosen) {
    std::copy_n(all.set.values.begin() + row * all.set.width, all.set.width,
                std::back_inserter(items.set.values));
    items.set.ids.push_back(all.set.ids[row]);
    items.names.push_back(all.names[row]);
  }
  items.texts = items.names;
  return items;
}

// What the embedder is going to fill.
NamedVectors NoCandidatesYet(RowPredictor& embedder, int tower, std::optional<bool> truncate) {
  const ModelState& model = *embedder.model();
  RequireOneVectorEach(model.graph, tower);
  NamedVectors candidates{{model.graph.node(tower).type().width()}};
  if (!embedder.runner().WindowedEncoders(/*truncate=*/false).empty())
    candidates.truncate = truncate.value_or(model.options.truncate);
  return candidates;
}

}  // namespace

NamedVectors EmbedCandidateFiles(const SharedModel& model, int tower, const DataFiles& files,
                                 std::optional<bool> truncate) {
  const Graph& graph = model->graph;
  Require(std::ranges::count(files.paths, "-") == 0,
          "candidates have to be in files, and not on standard input");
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
  embedder.PredictFiles(files, kept, kSearchBatchSize, [&](const Batch& batch) {
    const std::vector<float>& vectors = embedder.outputs()[0].floats;
    candidates.set.values.insert(candidates.set.values.end(), vectors.begin(), vectors.end());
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

NamedVectors EmbedCandidates(const SharedModel& model, int tower, const Inputs& samples) {
  RowPredictor embedder(model, {{tower}}, {.finite_only = true});
  NamedVectors candidates = NoCandidatesYet(embedder, tower, std::nullopt);
  embedder.Predict(samples);
  Require(embedder.inputs().samples > 0, "expected some candidates, got none");
  candidates.set.values = std::move(embedder.outputs()[0].floats);
  candidates.texts = TextsOfSamples(model->graph, tower, samples);
  return candidates;
}

}  // namespace paddle_lite
