#include "paddle_lite/pretrained/text_rules.h"

#include <algorithm>

#include "paddle_lite/pretrained/published_model.h"

namespace paddle_lite {
namespace {

bool ReadsSubwordText(const LayerConfig& layer) {
  return layer.data().has_subwords() && !layer.data().subwords().has_token_types_of();
}

}  // namespace

void AddTextRules(const DataLayerConfig* own, ModelConfig& network) {
  const bool gives_one_score = std::ranges::any_of(network.layer(), [](const LayerConfig& layer) {
    return layer.name() == kLogitsLayer && layer.size() == 1;
  });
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
  const GenerationConfig& generation = network.generation();
  for (int index = 0; index < written.layer_size() && !generation.end_id().empty(); ++index) {
    LayerConfig& layer = *network.mutable_layer(index);
    if (layer.name() == generation.feed() && ReadsSubwordText(layer) &&
        !written.layer(index).data().subwords().has_end_id())
      layer.mutable_data()->mutable_subwords()->set_end_id(generation.end_id(0));
  }
}

void ClearTextRules(ModelConfig& network) {
  for (LayerConfig& layer : *network.mutable_layer()) {
    if (!ReadsSubwordText(layer)) continue;
    SubwordsConfig& subwords = *layer.mutable_data()->mutable_subwords();
    subwords.clear_raw_special_tokens();
    subwords.clear_windows();
    subwords.clear_empty_pairs();
    subwords.clear_end_id();
  }
}

}  // namespace paddle_lite
