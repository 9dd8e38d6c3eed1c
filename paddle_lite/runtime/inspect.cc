#include "paddle_lite/network/gradient_check.h"
#include "paddle_lite/paddle_lite.h"
#include "paddle_lite/runtime/backends.h"
#include "paddle_lite/training/settings.h"

namespace paddle_lite {

std::vector<LayerSummary> Summarize(const Config& config) {
  const Graph graph(config.file());
  CheckTrainingSettings(config.file());
  std::vector<int64_t> counts(config.file().proto().model().layer_size(), 0);
  for (const GraphParameter& parameter : graph.parameters()) {
    if (parameter.declared->constant) continue;
    counts[graph.node(parameter.owner).config_index] += ElementCount(parameter.declared->shape);
  }
  std::vector<LayerSummary> layers;
  for (const Node& node : graph.nodes()) {
    if (&graph.node(graph.Find(node.name())) != &node)
      continue;  // Its activation or dropout follows.
    const auto& inputs = node.config->input();
    layers.push_back({node.name(),
                      node.config->type(),
                      {inputs.begin(), inputs.end()},
                      node.type().shape,
                      node.is_loss() ? "loss" : ToString(node.type()),
                      counts[node.config_index]});
  }
  return layers;
}

std::vector<GradientCheck> CheckGradients(const Config& config, const RunOptions& run) {
  const Graph graph(config.file());
  return CheckGradients(graph, *MakeBackend(run), run.seed);
}

}  // namespace paddle_lite
