#include "paddle_lite/search/towers.h"

#include "paddle_lite/pretrained/published_model.h"

namespace paddle_lite {
namespace {

// A classifier's logits make poor embeddings, so the layer before them is preferred.
Towers DefaultTowers(const Graph& graph) {
  if (const std::optional<int> node = FindPublishedLayer(graph, kSearchLayer))
    return {*node, *node};
  for (const int loss : graph.losses()) {
    const Node& node = graph.node(loss);
    if (node.spec.loss == LossKind::kTowers || node.spec.loss == LossKind::kOther)
      return {node.inputs[0], node.inputs.at(1)};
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

NamedVectors EmbedKnownItems(const Network& network, int node, std::string_view advice) {
  const std::optional<int> input = FindItemInput(network.graph, node);
  Require(input.has_value(),
          "{} is not computed from a single word, name or id, so its vectors cannot be listed; {}",
          network.graph.node(node).place, advice);
  NamedVectors items{EmbedItems(network, node)};
  for (const int32_t id : items.set.ids)
    items.names.push_back(network.graph.node(*input).encoder->NameOf(id));
  return items;
}

}  // namespace paddle_lite
