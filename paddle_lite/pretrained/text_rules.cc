#include "paddle_lite/pretrained/text_rules.h"

#include <algorithm>
#include <string_view>

#include "paddle_lite/pretrained/published_model.h"

namespace paddle_lite {
namespace {

bool ReadsSubwordText(const LayerConfig& layer) {
  return layer.data().has_subwords() && !layer.data().subwords().has_token_types_of();
}

// A head among the sentence modules has its size on a layer before the logits.
bool GivesOneScore(const ModelConfig& network) {
  std::string_view name = kLogitsLayer;
  for (int index = network.layer_size() - 1; index >= 0; --index) {
    const LayerConfig& layer = network.layer(index);
    if (layer.name() != name) continue;
    if (layer.has_size() || layer.input_size() != 1) return layer.size() == 1;
    name = layer.input(0);
  }
  return false;
}

}  // namespace

void AddTextRules(const DataLayerConfig* own, ModelConfig& network) {
  const bool gives_one_score = GivesOneScore(network);
  for (LayerConfig& layer : *network.mutable_layer()) {
    if (!ReadsSubwordText(layer)) continue;
    SubwordsConfig rules;
    rules.set_raw_special_tokens(true);
    rules.set_windows(true);
    if (layer.data().subwords().has_pair_column() && (gives_one_score || own != nullptr))
      rules.set_empty_pairs(true);
    if (!network.generation().end_id().empty()) rules.set_end_id(network.generation().end_id(0));
    rules.MergeFrom(layer.data().subwords());
    *layer.mutable_data()->mutable_subwords() = rules;
  }
}

void EndTextsWhereGenerationStops(const ModelConfig& written, ModelConfig& network) {
  if (network.generation().end_id().empty()) return;
  GenerationConfig& generation = *network.mutable_generation();
  for (int index = 0; index < written.layer_size(); ++index) {
    LayerConfig& layer = *network.mutable_layer(index);
    if (layer.name() != generation.feed() || !ReadsSubwordText(layer)) continue;
    const SubwordsConfig& own = written.layer(index).data().subwords();
    if (!own.has_end_id()) {
      layer.mutable_data()->mutable_subwords()->set_end_id(generation.end_id(0));
    } else if (std::ranges::count(generation.end_id(), own.end_id()) == 0) {
      generation.add_end_id(own.end_id());
    }
  }
}

void KeepTextRulesOf(const ModelConfig& begun, ModelConfig& network) {
  const auto has_rules = [](const LayerConfig& layer) {
    return layer.data().subwords().has_raw_special_tokens();
  };
  if (begun.source().empty() || std::ranges::any_of(begun.layer(), has_rules)) return;
  for (LayerConfig& layer : *network.mutable_layer()) {
    if (!ReadsSubwordText(layer)) continue;
    SubwordsConfig& subwords = *layer.mutable_data()->mutable_subwords();
    subwords.clear_raw_special_tokens();
    subwords.clear_windows();
    subwords.clear_empty_pairs();
    subwords.clear_end_id();
    subwords.clear_pair_types();
  }
}

}  // namespace paddle_lite
