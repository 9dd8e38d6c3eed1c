#include "paddle_lite/search/embedded_files.h"

#include <algorithm>

#include "paddle_lite/batching/row_files.h"
#include "paddle_lite/data/encoders/history_encoder.h"
#include "paddle_lite/inference/batch_runner.h"
#include "paddle_lite/search/candidate_texts.h"
#include "paddle_lite/search/exclusions.h"

namespace paddle_lite {
namespace {

// A history's items have no features, so a file can only choose among those of training.
NamedVectors ChooseKnownItems(const NamedVectors& all, const HistoryEncoder& history,
                              const DataFiles& files) {
  const NameLookup lookup(all.names, history.name_rules());
  const PlainColumns item({history.item_column()});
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

}  // namespace

int64_t EmbedFiles(const ExecutionContext& context, int node, const DataFiles& files,
                   const KeptFields& kept,
                   const std::function<void(std::span<float>, const Batch&)>& body) {
  const Network network = context.network();
  RequireOneVectorEach(network.graph, node);
  BatchRunner runner(network, {{node}}, context.threads());
  const auto source = OpenData({.graph = network.graph,
                                .plan = runner.plan(),
                                .files = files,
                                .once = true,
                                .kept = kept,
                                .windowed = runner.WindowedEncoders(context.options().truncate)});
  return ForEachBatch(*source, /*batch_size=*/256, [&](const Batch& batch, int64_t step) {
    body(runner.Run(batch, step)[0].floats, batch);
  });
}

NamedVectors EmbedCandidateFiles(const ExecutionContext& context, int node,
                                 const DataFiles& files) {
  const Graph& graph = context.network().graph;
  Require(std::ranges::count(files.paths, "-") == 0,
          "candidates have to be in files, and not on standard input");
  const Node& naming = NamingInput(graph, node);
  if (const auto* history = dynamic_cast<const HistoryEncoder*>(naming.encoder);
      history != nullptr && graph.node(node).type().sequence)
    return ChooseKnownItems(EmbedKnownItems(context.network(), node, ""), *history, files);
  NamedVectors candidates{{graph.node(node).type().width()}};
  std::vector<float>& values = candidates.set.values;
  // A category's ids are in the order of their frequency in training.
  const bool has_popularity =
      naming.config->data().has_category() && naming.encoder->learns() && !naming.type().sequence;
  EmbedFiles(context, node, files, {}, [&](std::span<const float> vectors, const Batch& batch) {
    values.insert(values.end(), vectors.begin(), vectors.end());
    if (!has_popularity) return;
    for (const int32_t id : batch.columns[naming.column].ids)
      candidates.popularity.push_back(naming.encoder->IsItem(id) ? id : INT32_MAX);
  });
  if (AreRows(graph.config(), files)) {
    const Plan plan(graph, {{node}});
    std::vector<const Encoder*> encoders;
    for (const int input : graph.inputs()) {
      if (plan.nodes[input].needed) encoders.push_back(graph.node(input).encoder);
    }
    const Node* text_input = TextInput(graph, node);
    const Encoder* text_encoder = text_input != nullptr ? text_input->encoder : encoders[0];
    for (RowFiles rows(files, encoders); rows.Next();) {
      rows.ForEachEncoder([&](size_t i, const Fields& fields) {
        if (i == 0) candidates.names.push_back(FieldAsText(fields.values[0]));
        if (encoders[i] == text_encoder) candidates.texts.push_back(FieldAsText(fields.values[0]));
      });
    }
  }
  for (auto i = std::ssize(candidates.names); i < candidates.set.size(); ++i)
    candidates.names.push_back(std::to_string(i));
  return candidates;
}

}  // namespace paddle_lite
