#include "paddle_lite/pretrained/exported_model.h"

#include <algorithm>
#include <set>

#include "paddle_lite/pretrained/published_model.h"

namespace paddle_lite {
namespace {

bool ComputesNothing(const Node& node) {
  return node.inputs.size() == 1 && node.layer->PassesThrough(/*training=*/false);
}

// The node that computes what node `index` outputs.
const Node* FindComputingNode(const Graph& graph, int index) {
  const Node* node = &graph.node(index);
  while (ComputesNothing(*node)) node = &graph.node(node->inputs[0]);
  return node;
}

bool IsOutputOf(const ArchitectureConfig& architecture, const Node& node, const std::string& name) {
  // A classifier whose head is among its sentence modules has `logits` that only rename them.
  if (name == kLogitsLayer) return !node.parameters.empty();
  return name == architecture.features() ||
         std::ranges::count(architecture.head(), name, &LinearHead::reads) > 0;
}

// If the way ends elsewhere, the path has no source, and its last added layer is the obstacle.
PathToSource TraceToSource(const Graph& graph, int output) {
  PathToSource path{.input = &graph.node(output)};
  while (!path.input->inputs.empty()) path.input = &graph.node(path.input->inputs[0]);
  for (const Node* node = &graph.node(output);; node = &graph.node(node->inputs[0])) {
    for (const PublishedSource& source : graph.config().proto().model().source()) {
      if (!node->name().starts_with(source.layer_prefix())) continue;
      path.published_layer = node->name().substr(source.layer_prefix().size());
      if (!IsOutputOf(source.architecture(), *node, path.published_layer)) continue;
      path.source = &source;
      std::ranges::reverse(path.added);
      return path;
    }
    if (!ComputesNothing(*node)) path.added.push_back(node);
    if (node->inputs.size() != 1) return path;
  }
}

// Null unless the added layers are one `fc` that a head of the architecture matches.
const LinearHead* FindLinearHead(const PathToSource& path) {
  if (path.added.size() != 1) return nullptr;
  const LayerConfig& layer = *path.added[0]->config;
  const auto& heads = path.source->architecture().head();
  const auto head = std::ranges::find(heads, path.published_layer, &LinearHead::reads);
  const bool is_plain = TraitsOf(layer).is_linear && layer.bias() && !layer.has_activation();
  return is_plain && head != heads.end() ? &*head : nullptr;
}

ExportedModel::Kind KindOfExport(const ExportedModel& model) {
  using Kind = ExportedModel::Kind;
  const PathToSource& path = model.path;
  if (path.published_layer == kLogitsLayer) {
    if (!path.added.empty()) FailAtUnknownHead(*path.added[0]);
    return model.network.graph.generation() ? Kind::kLanguageModel : Kind::kPublishedHead;
  }
  if (model.new_head != nullptr) return Kind::kNewHead;
  return path.added.empty() ? Kind::kFeatures : Kind::kSentenceModules;
}

// The parameters of the published layers and of those that follow them.
std::set<int> ParametersAlong(const Graph& graph, const PathToSource& path) {
  std::set<int> parameters;
  for (const Node& node : graph.nodes()) {
    if (node.name().starts_with(path.source->layer_prefix()) ||
        std::ranges::count(path.added, &node) > 0)
      parameters.insert(node.parameters.begin(), node.parameters.end());
  }
  std::erase_if(parameters,
                [&](int index) { return graph.parameters()[index].declared->constant; });
  return parameters;
}

bool ComputeAlike(const Node* first, const Node* second) {
  const auto options = [](LayerConfig layer) {
    layer.clear_name();
    layer.clear_input();
    layer.clear_dropout();
    layer.clear_inherits_options();
    layer.mutable_sequence_pool()->set_type(layer.sequence_pool().type());
    layer.mutable_sequence_pool()->clear_skip();  // It is the length of each tower's own prompt.
    return layer.SerializeAsString();
  };
  if (first->parameters != second->parameters) return false;
  return first->parameters.empty() ? options(*first->config) == options(*second->config)
                                   : first->config->activation() == second->config->activation();
}

bool AreOneTower(const Graph& graph, const PathToSource& queries, const PathToSource& documents) {
  return documents.source != nullptr &&
         ParametersAlong(graph, queries) == ParametersAlong(graph, documents) &&
         std::ranges::equal(queries.added, documents.added, ComputeAlike) &&
         queries.data().subwords().lower_case() == documents.data().subwords().lower_case();
}

void AttachLoss(const Node& loss, bool must_be_whole, ExportedModel& model) {
  const Graph& graph = model.network.graph;
  if (ComparesWithTarget(*loss.config)) {
    const bool has_head = model.kind != ExportedModel::Kind::kFeatures &&
                          model.kind != ExportedModel::Kind::kLanguageModel;
    if (has_head && model.loss == nullptr) model.loss = &loss;
  } else if (loss.spec.loss == LossKind::kTowers || loss.spec.loss == LossKind::kOther) {
    if (loss.inputs.size() < 2 || graph.node(loss.inputs[1]).is_data()) return;
    const PathToSource documents = TraceToSource(graph, loss.inputs[1]);
    if (AreOneTower(graph, model.path, documents)) model.documents = documents;
    Require(model.documents.has_value() || !must_be_whole,
            "{}: a folder holds one tower, and this one differs from \"{}\"; export each to a "
            "folder of its own, with --layers",
            graph.node(loss.inputs[1]).place, graph.node(loss.inputs[0]).name());
  }
}

void RequireAllWeights(const ExportedModel& model) {
  const Graph& graph = model.network.graph;
  const std::set<int> exported = ParametersAlong(graph, model.path);
  for (int index = 0; index < std::ssize(graph.parameters()); ++index) {
    const GraphParameter& parameter = graph.parameters()[index];
    const Node& owner = graph.node(parameter.owner);
    Require(exported.contains(index) || parameter.declared->constant || owner.is_loss(),
            "{}: a folder holds one output, and would lose this layer's weights; name the output "
            "to export with --layers",
            owner.place);
  }
}

}  // namespace

void FailAtUnknownHead(const Node& node) {
  Fail("{}: the model's own library has no such head; to export the layers before it, use --layers",
       node.place);
}

bool ExportedModel::ends_in_module_head() const {
  if (kind != Kind::kSentenceModules) return false;
  const auto is_renamed_output = [&](const Node& node) {
    return node.name() == prefix() + kLogitsLayer && ComputesNothing(node) &&
           FindComputingNode(network.graph, node.inputs[0]) == output;
  };
  return loss != nullptr || std::ranges::any_of(network.graph.nodes(), is_renamed_output);
}

bool ExportedModel::has_position_grid() const {
  return std::ranges::any_of(architecture().tensor(),
                             [](const TensorRule& rule) { return !rule.grid().empty(); });
}

ExportedModel ExportedModel::Of(const Network& network, const std::string& layer) {
  const Graph& graph = network.graph;
  Require(!graph.config().proto().model().source().empty(),
          "only a published model, or one with a pretrained layer, can be exported as a folder");
  Require(!layer.empty() || !graph.outputs().empty(), "the model has no output; name a layer");
  const int output = layer.empty() ? graph.outputs()[0] : graph.Find(layer);
  ExportedModel model{.network = network,
                      .output = FindComputingNode(graph, output),
                      .path = TraceToSource(graph, output)};
  if (model.path.source == nullptr) FailAtUnknownHead(*model.path.added.back());
  model.new_head = FindLinearHead(model.path);
  model.kind = KindOfExport(model);
  for (const int index : graph.losses()) {
    const Node& loss = graph.node(index);
    if (FindComputingNode(graph, loss.inputs[0]) == model.output)
      AttachLoss(loss, /*must_be_whole=*/layer.empty(), model);
  }
  if (layer.empty()) RequireAllWeights(model);
  return model;
}

}  // namespace paddle_lite
