#include "paddle_lite/training/fine_tuning.h"

#include <algorithm>

namespace paddle_lite {
namespace {

bool HasFrozenTable(const ModelConfig& model, const LayerConfig& lookup) {
  const LayerConfig* owner = &lookup;
  for (int hops = 0; owner->has_share() && hops < model.layer_size(); ++hops) {
    const auto shared = std::ranges::find(model.layer(), owner->share(), &LayerConfig::name);
    if (shared != model.layer().end()) owner = &*shared;
  }
  return owner->frozen();
}

// 0 for floats, and for hashed ids, which all change with the number of buckets.
int64_t CountOfIds(const LayerConfig& layer, const Encoder& encoder) {
  if (ReadsColumns(layer) && !encoder.grows()) return 0;
  DataLayerConfig described = layer.data();
  encoder.Describe(described);
  return layer.data().label().multiple() ? described.shape(0) : described.vocab_size();
}

}  // namespace

std::set<std::string> GrowingLayers(const ConfigFile& config, int passes) {
  const ModelConfig& model = config.proto().model();
  std::set<std::string> growing;
  for (const LayerConfig& data : model.layer()) {
    if (data.type() != "data") continue;
    const auto would_stay_random = [&](const LayerConfig& layer) {
      return layer.type() == "lookup" && std::ranges::count(layer.input(), data.name()) > 0 &&
             HasFrozenTable(model, layer);
    };
    if (data.data().has_label() ||
        (passes > 0 && std::ranges::none_of(model.layer(), would_stay_random))) {
      growing.insert(data.name());
    }
  }
  return growing;
}

GrownCounts FindGrownCounts(const ModelFile& initial, const Graph& graph) {
  const auto config =
      initial.has_config() ? initial.ReadConfig() : graph.config().shared_from_this();
  const auto& layers = config->proto().model().layer();
  const Encoders encoders = MakeEncoders(*config);
  GrownCounts grown;
  for (const int input : graph.inputs()) {
    const Node& node = graph.node(input);
    const auto before = std::ranges::find(layers, node.name(), &LayerConfig::name);
    if (!encoders.contains(node.name()) || ReadsColumns(*before) != ReadsColumns(*node.config) ||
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
