#include "paddle_lite/inspection/inspect.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "paddle_lite/io/text.h"
#include "paddle_lite/model/backends.h"
#include "paddle_lite/model/loading.h"
#include "paddle_lite/network/gradient_check.h"
#include "paddle_lite/network/graph.h"
#include "paddle_lite/requests/schema_help.h"
#include "paddle_lite/training/memory_estimate.h"
#include "paddle_lite/training/settings.h"
#include "paddle_lite/training/training_data.h"

namespace paddle_lite {
namespace {

// One sample's values as text. Ids come with their names, and a multi-hot row lists the labels that
// are set.
std::string DescribeValues(const Node& node, const Column& column) {
  std::vector<std::string> items;
  items.reserve(column.ids.size());
  for (const int32_t id : column.ids) {
    items.push_back(ReadsColumns(*node.config)
                        ? fmt::format("{}:{}", id, JsonString(node.encoder->NameOf(id)))
                        : std::to_string(id));
  }
  for (int32_t i = 0; i < std::ssize(column.floats); ++i) {
    if (!node.encoder->has_names()) {
      items.push_back(fmt::format("{:.4g}", column.floats[i]));
    } else if (column.floats[i] != 0) {
      items.push_back(fmt::format("{}:{}", i, JsonString(node.encoder->NameOf(i))));
    }
  }
  return fmt::format("{}", fmt::join(items, " "));
}

}  // namespace

std::vector<LayerSummary> Summarize(const ConfigFile& config, const schema::Data& train_data,
                                    const RunOptions& run) {
  CheckTrainingSettings(config);
  const Graph graph(config, FitEncodersIfPossible(config, train_data, run));
  std::vector<int64_t> counts(config.proto().model().layer_size(), 0);
  for (const GraphParameter& parameter : graph.parameters()) {
    if (parameter.declared->constant) continue;
    counts[graph.node(parameter.owner).config_index] += ElementCount(parameter.declared->shape);
  }
  std::vector<LayerSummary> layers;
  for (const Node& node : graph.nodes()) {
    if (&graph.node(graph.Find(node.name())) != &node)
      continue;  // A later node, the layer's activation or dropout, stands for the layer.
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

std::vector<SampleView> ShowSamples(const ConfigFile& config, int count, const DataFiles& train) {
  Require(count > 0, "expected a number of samples above 0, got {}", count);
  const TrainingData data(config, train);
  const Graph graph(config, data.Learn());
  const auto source =
      OpenData({graph, Plan(graph, {graph.inputs()}), data.train(), {}, /*once=*/true});
  source->StartPass(std::nullopt);
  std::vector<SampleView> samples;
  for (Batch batch; std::ssize(samples) < count && source->Next(1, batch);) {
    SampleView& view = samples.emplace_back();
    for (const int input : graph.inputs()) {
      const Node& node = graph.node(input);
      view.emplace_back(node.name(), DescribeValues(node, batch.columns[node.column]));
    }
  }
  return samples;
}

std::vector<GradientCheck> CheckGradients(const ConfigFile& config, const RunOptions& run) {
  const Graph graph(config, FitEncodersIfPossible(config, {}, run));
  if (!run.use_gpu) RequireMemoryToRun(graph, WholeGraphGoal(graph), 1);
  return CheckGradients(graph, *MakeBackend(run), run.seed);
}

LayerTypeInfo DescribeLayer(const std::string& type) {
  const LayerEntry& entry = LayerRegistry::Get().Find(type);
  LayerTypeInfo info{type, std::string(entry.help), {}, std::string(Trim(entry.example))};

  // Which general options (such as `size`) a layer accepts is known only once Setup has run, so
  // this builds the type's example.
  const auto config = ParseConfig("model {\n" + info.example + "\n}", "example of " + type);
  const Graph graph(*config);
  const auto node =
      std::ranges::find(graph.nodes(), type, [](const Node& each) { return each.config->type(); });
  Require(node != graph.nodes().end(), "the example of {} has no layer of that type", type);

  const auto& layer = *LayerConfig::descriptor();
  for (int i = 0; i < layer.field_count(); ++i) {
    const auto& field = *layer.field(i);
    if (node->spec.options.contains(std::string(field.name())))
      info.options.push_back(DescribeField(field));
  }
  if (const auto* block = FindOption(layer, type);
      block != nullptr && block->message_type() != nullptr)
    DescribeFields(*block->message_type(), std::string(block->name()) + '.', info.options);
  return info;
}

}  // namespace paddle_lite
