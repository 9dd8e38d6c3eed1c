#include "paddle_lite/search/towers.h"

#include <algorithm>

#include "paddle_lite/batching/batch_builder.h"
#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/pretrained/published_model.h"

namespace paddle_lite {
namespace {

// A classifier's logits make poor embeddings, so the layer before them is preferred.
Towers DefaultTowers(const Graph& graph) {
  if (const std::optional<int> vector = FindPublishedLayer(graph, kSearchLayer)) {
    const PublishedSearch& search = graph.config().proto().model().source(0).search();
    const int node =
        search.measure() == PublishedSearch::DOT_PRODUCT ? *vector : graph.Find(kEmbeddingLayer);
    return {node, node};
  }
  for (const int loss : graph.losses()) {
    const Node& node = graph.node(loss);
    if (const std::optional<Towers> towers = TowersOfLoss(graph, node)) return *towers;
    if (node.spec.loss == LossKind::kOther) return {node.inputs[0], node.inputs.at(1)};
  }
  Require(!graph.outputs().empty(), "the model has no output; name a layer");
  int node = graph.outputs()[0];
  for (const int loss : graph.losses()) {
    const Node& scored = graph.node(graph.node(loss).inputs[0]);
    if (graph.node(loss).spec.scores != BufferId::kAbsent) {
      node = graph.node(loss).inputs[0];
    } else if (!scored.inputs.empty() && !graph.node(scored.inputs[0]).type().ids) {
      node = scored.inputs[0];
    }
    break;
  }
  return {node, node};
}

}  // namespace

std::optional<Towers> TowersOfLoss(const Graph& graph, const Node& loss) {
  if (loss.spec.loss == LossKind::kTowers) return Towers{loss.inputs[0], loss.inputs[1]};
  const Node* history = FindHistory(graph);
  if (history == nullptr || graph.node(loss.target()).config->data().shifted() != history->name())
    return std::nullopt;
  const auto table = std::ranges::find_if(graph.nodes(), [&](const Node& node) {
    return node.traits.is_embedding && &graph.node(node.inputs[0]) == history &&
           node.type().sequence && std::ranges::count(loss.parameters, node.parameters[0]) > 0;
  });
  Require(table != graph.nodes().end(),
          "{}: to rank items, it should be a linear_cross_entropy that shares the lookup of \"{}\"",
          loss.place, history->name());
  Require(!graph.outputs().empty() && !graph.node(graph.outputs()[0]).type().sequence &&
              graph.node(graph.outputs()[0]).type().width() == table->type().width(),
          "{}: to rank items, the model's output should be the last step of this loss's input, "
          "from a sequence_pool",
          loss.place);
  return Towers{graph.outputs()[0], static_cast<int>(table - graph.nodes().begin())};
}

Towers ChooseTowers(const Graph& graph, const std::vector<std::string>& layers) {
  Require(layers.size() <= 2,
          "expected one layer, or two (for queries, then for candidates), got {}", layers.size());
  const Towers towers = layers.empty()
                            ? DefaultTowers(graph)
                            : Towers{graph.Find(layers.front()), graph.Find(layers.back())};
  for (const int tower : {towers.query, towers.candidate}) {
    Require(!graph.node(tower).type().ids, "{} gives ids, not vectors", graph.node(tower).place);
  }
  const auto width = [&](int tower) { return graph.node(tower).type().width(); };
  Require(width(towers.query) == width(towers.candidate),
          "the vectors differ in size: \"{}\" has {}, \"{}\" has {}",
          graph.node(towers.query).name(), width(towers.query), graph.node(towers.candidate).name(),
          width(towers.candidate));
  return towers;
}

void RequireOneVectorEach(const Graph& graph, int node) {
  Require(!graph.node(node).type().sequence, "{} gives a sequence, not one vector for each sample",
          graph.node(node).place);
}

std::vector<const Node*> InputsOf(const Graph& graph, int node) {
  return NeededDataLayers(graph, Plan(graph, {{node}}));
}

std::optional<int> FindItemInput(const Graph& graph, int node) {
  const std::vector<const Node*> inputs = InputsOf(graph, node);
  if (inputs.size() != 1 || !inputs[0]->type().ids || inputs[0]->type().width() != 1)
    return std::nullopt;
  return graph.inputs()[inputs[0]->column];
}

const Node& NamingInput(const Graph& graph, int tower) {
  for (const int index : graph.losses()) {
    const Node& loss = graph.node(index);
    if (loss.spec.loss == LossKind::kTowers && loss.inputs.size() > 2 && loss.inputs[1] == tower &&
        graph.node(loss.inputs[2]).is_data() && graph.node(loss.inputs[2]).type().ids)
      return graph.node(loss.inputs[2]);
  }
  const std::vector<const Node*> inputs = InputsOf(graph, tower);
  Require(!inputs.empty(), "{} reads no data", graph.node(tower).place);
  const auto found =
      std::ranges::find_if(inputs, [](const Node* node) { return HoldsOneId(*node); });
  return found != inputs.end() ? **found : *inputs[0];
}

const Node* TextInput(const Graph& graph, int tower) {
  for (const Node* input : InputsOf(graph, tower)) {
    const DataLayerConfig& data = input->config->data();
    if (data.has_text() || data.has_tokens() || data.has_subwords()) return input;
  }
  return nullptr;
}

}  // namespace paddle_lite
