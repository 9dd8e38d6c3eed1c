#include "paddle_lite/tasks/search/two_towers.h"

#include <algorithm>
#include <array>
#include <set>

#include "paddle_lite/batching/row_files.h"
#include "paddle_lite/model/derived_model.h"
#include "paddle_lite/model/prompts.h"
#include "paddle_lite/pretrained/published_model.h"
#include "paddle_lite/search/towers.h"

namespace paddle_lite {
namespace {

constexpr const char* kAnswerPrefix = "answer.";

// Those that the other model's towers read, or else those of finetune_embedder.prototxt.
std::vector<ColumnRef> ColumnsOfPairs(const Graph* other) {
  if (other != nullptr) {
    if (const std::optional<Towers> towers =
            TowersOfLoss(*other, other->node(other->losses()[0]))) {
      const Node* query = TextInput(*other, towers->query);
      const Node* answer = TextInput(*other, towers->candidate);
      if (query != nullptr && answer != nullptr)
        return {query->encoder->columns()[0], answer->encoder->columns()[0]};
    }
  }
  return {{"query"}, {"answer"}};
}

}  // namespace

void SetTowersColumn(const ColumnRef& column, LayerConfig& text) {
  const auto set = [&](auto* block) {
    column.position > 0 ? block->set_position(column.position) : block->set_column(column.name);
  };
  DataLayerConfig& data = *text.mutable_data();
  if (data.has_text()) {
    TextConfig& block = *data.mutable_text();
    block.clear_column();
    block.clear_position();
    return column.position > 0 ? block.add_position(column.position)
                               : block.add_column(column.name);
  }
  if (data.has_tokens()) return set(data.mutable_tokens());
  data.mutable_subwords()->clear_pair_column();
  set(data.mutable_subwords());
}

void AppendTower(const Graph& graph, int tower, const std::string& prefix, ModelConfig& network) {
  const Plan plan(graph, {{tower}});
  std::set<int> needed;
  std::set<int> with_parameters;
  for (size_t i = 0; i < plan.nodes.size(); ++i) {
    const Node& node = graph.nodes()[i];
    if (plan.nodes[i].needed) needed.insert(node.config_index);
    if (!std::ranges::all_of(node.spec.parameters, &Parameter::constant))
      with_parameters.insert(node.config_index);
  }
  for (const int index : needed) {
    LayerConfig& copy = *network.add_layer() = graph.config().proto().model().layer(index);
    if (with_parameters.contains(index) && !copy.has_share()) {
      copy.set_share(copy.name());
      copy.clear_frozen();
      copy.clear_learning_rate_scale();
    }
    copy.mutable_name()->insert(0, prefix);
    for (std::string& input : *copy.mutable_input()) input.insert(0, prefix);
    if (copy.data().subwords().has_token_types_of())
      copy.mutable_data()->mutable_subwords()->mutable_token_types_of()->insert(0, prefix);
  }
}

SharedModel AsTwoTowers(const TestFit& fit) {
  constexpr float kUsualScale = 20;
  const Graph& graph = fit.model->graph;
  const std::vector<ColumnRef> columns = ColumnsOfPairs(fit.tested_beside);
  if (!graph.losses().empty() || !FindPublishedLayer(graph, kSearchLayer) ||
      !FindPublishedLayer(graph, kTextLayer) || !HasColumns(fit.files, columns))
    return nullptr;
  const SearchPrompts prompts = PromptsOf(graph);
  TrainerConfig config = WithPrompt(fit.model, prompts.query)->graph.config().proto();
  ModelConfig& network = *config.mutable_model();
  const std::string prefix = kAnswerPrefix;
  const SharedModel of_answers = WithPrompt(fit.model, prompts.document);
  AppendTower(of_answers->graph, of_answers->graph.Find(kSearchLayer), prefix, network);
  SetTowersColumn(columns[0], *FindLayerNamed(network, kTextLayer));
  SetTowersColumn(columns[1], *FindLayerNamed(network, prefix + kTextLayer));
  InBatchSoftmaxConfig& loss =
      *AppendLayer(network, "loss", "in_batch_softmax", {kSearchLayer, prefix + kSearchLayer})
           .mutable_in_batch_softmax();
  loss.set_scale(kUsualScale);
  loss.set_keep_items(false);
  return DeriveModel(*fit.model, std::move(config));
}

}  // namespace paddle_lite
