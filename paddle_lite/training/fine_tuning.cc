#include "paddle_lite/training/fine_tuning.h"

#include <map>
#include <string_view>
#include <vector>

#include "layers/traits.h"

namespace paddle_lite {
namespace {

// The names of the layers that a lookup reads with a frozen table, be that its own or a shared one.
std::set<std::string> InputsOfFrozenTables(const ModelConfig& model) {
  std::multimap<std::string_view, const LayerConfig*> sharers;
  std::vector<const LayerConfig*> frozen;
  for (const LayerConfig& layer : model.layer()) {
    if (layer.has_share()) {
      sharers.emplace(layer.share(), &layer);
    } else if (layer.frozen()) {
      frozen.push_back(&layer);
    }
  }
  std::set<std::string> inputs;
  while (!frozen.empty()) {
    const LayerConfig& layer = *frozen.back();
    frozen.pop_back();
    if (TraitsOf(layer).is_embedding) inputs.insert(layer.input().begin(), layer.input().end());
    while (const auto sharer = sharers.extract(layer.name())) frozen.push_back(sharer.mapped());
  }
  return inputs;
}

// The size of the layer's vocabulary, or 0 if it cannot grow: the layer gives floats, or hashed
// ids, which all change with the number of buckets.
int64_t CountOfIds(const LayerConfig& layer, const Encoder& encoder) {
  if (ReadsColumns(layer) && !encoder.traits().grows) return 0;
  DataLayerConfig described = layer.data();
  encoder.Describe(described);
  return layer.data().label().multiple() ? described.shape(0) : described.vocab_size();
}

}  // namespace

std::set<std::string> GrowingLayers(const ConfigFile& config, int passes) {
  const ModelConfig& model = config.proto().model();
  // A new row of a frozen table would keep its random initial values.
  const std::set<std::string> would_stay_random = InputsOfFrozenTables(model);
  std::set<std::string> growing;
  for (const LayerConfig& data : model.layer()) {
    if (!TraitsOf(data).is_data) continue;
    if (data.data().has_label() || data.data().has_tags() ||
        (passes > 0 && !would_stay_random.contains(data.name()))) {
      growing.insert(data.name());
    }
  }
  return growing;
}

GrownCounts FindGrownCounts(const ModelFile& initial, const Graph& graph) {
  const auto config =
      initial.has_config() ? initial.ReadConfig() : graph.config().shared_from_this();
  std::map<std::string_view, const LayerConfig*> layers;
  for (const LayerConfig& layer : config->proto().model().layer()) layers[layer.name()] = &layer;
  const Encoders encoders = MakeEncoders(*config);
  GrownCounts grown;
  for (const int input : graph.inputs()) {
    const Node& node = graph.node(input);
    if (!encoders.contains(node.name())) continue;
    const LayerConfig* before = layers.at(node.name());
    if (ReadsColumns(*before) != ReadsColumns(*node.config) ||
        before->data().first_id() != node.config->data().first_id()) {
      continue;
    }
    Encoder& encoder = *encoders.at(node.name());
    if (encoder.learns() && !initial.HasLearned(node.name())) continue;
    initial.LoadLearned(*before, encoder);
    const int64_t count_before = CountOfIds(*before, encoder);
    const int64_t count = CountOfIds(*node.config, *node.encoder);
    if (count_before > 0 && count > count_before) grown.emplace(count_before, count);
  }
  return grown;
}

}  // namespace paddle_lite
