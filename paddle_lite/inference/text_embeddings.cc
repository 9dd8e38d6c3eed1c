#include "paddle_lite/inference/text_embeddings.h"

#include <algorithm>
#include <optional>

#include "paddle_lite/pretrained/published_model.h"

namespace paddle_lite {
namespace {

bool LimitsItsTexts(const Node& node) {
  return node.encoder != nullptr && node.encoder->traits().max_length > 0;
}

// The node and all that it is computed from.
std::vector<int> NodesBehind(const Graph& graph, int target) {
  std::vector<bool> is_needed(graph.nodes().size(), false);
  is_needed[target] = true;
  std::vector<int> behind;
  for (int index = target; index >= 0; --index) {
    if (!is_needed[index]) continue;
    behind.push_back(index);
    for (const int input : graph.node(index).inputs) is_needed[input] = true;
  }
  return behind;
}

// For each node, whether it gives scores or estimates of a target.
std::vector<bool> MarkHeadNodes(const Graph& graph) {
  std::vector<bool> is_head(graph.nodes().size(), false);
  std::vector<bool> is_weight_of_loss(graph.parameters().size(), false);
  for (const int index : graph.losses()) {
    const Node& loss = graph.node(index);
    is_head[index] = true;
    if (ComparesWithTarget(*loss.config)) is_head[loss.inputs[0]] = true;
    for (const int parameter : loss.parameters) is_weight_of_loss[parameter] = true;
  }
  const auto& sources = graph.config().proto().model().source();
  for (size_t index = 0; index < is_head.size(); ++index) {
    const Node& node = graph.nodes()[index];
    const bool shares_with_loss =
        !node.traits.is_embedding &&
        std::ranges::any_of(node.parameters, [&](int each) { return is_weight_of_loss[each]; });
    const bool is_published = std::ranges::any_of(sources, [&](const PublishedSource& source) {
      return node.name() == source.layer_prefix() + kLogitsLayer;
    });
    if (shares_with_loss || is_published) is_head[index] = true;
  }
  return is_head;
}

bool GivesUnitVectors(const Graph& graph, int index) {
  while (graph.node(index).layer->PassesThrough(/*training=*/false))
    index = graph.node(index).inputs[0];
  return graph.node(index).traits.gives_unit_vectors;
}

std::optional<TextEmbedding> AsTextEmbedding(const Graph& graph, int target,
                                             const std::vector<int>& behind,
                                             const std::vector<bool>& is_head) {
  const Node& node = graph.node(target);
  const auto text =
      std::ranges::find_if(behind, [&](int index) { return LimitsItsTexts(graph.node(index)); });
  if (text == behind.end() || node.type().sequence || node.type().ids || node.type().width() == 1)
    return std::nullopt;
  TextEmbedding embedding{
      .averaged = target, .is_unit = GivesUnitVectors(graph, target), .text = *text, .inputs = {}};
  for (const int index : behind) {
    const Node& each = graph.node(index);
    if (is_head[index]) return std::nullopt;
    if (!each.is_data()) continue;
    if (index != *text &&
        each.config->data().subwords().token_types_of() != graph.node(*text).name())
      return std::nullopt;
    embedding.inputs.push_back(index);
  }
  // A search has to compare the very embeddings that the model gives.
  if (embedding.is_unit && target == FindPublishedLayer(graph, kSearchLayer))
    embedding.averaged = node.inputs[0];
  return embedding;
}

}  // namespace

TextOutputs FindTextOutputs(const Graph& graph, std::span<const int> targets) {
  TextOutputs outputs;
  if (std::ranges::none_of(graph.nodes(), LimitsItsTexts)) return outputs;
  const std::vector<bool> is_head = MarkHeadNodes(graph);
  for (size_t output = 0; output < targets.size(); ++output) {
    const std::vector<int> behind = NodesBehind(graph, targets[output]);
    if (auto embedding = AsTextEmbedding(graph, targets[output], behind, is_head)) {
      embedding->output = output;
      outputs.embeddings.push_back(*std::move(embedding));
      continue;
    }
    for (const int index : behind) {
      if (LimitsItsTexts(graph.node(index)))
        outputs.cut_columns.push_back(graph.node(index).column);
    }
  }
  return outputs;
}

}  // namespace paddle_lite
