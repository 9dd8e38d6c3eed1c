#include "paddle_lite/pretrained/text_rules.h"

#include <algorithm>
#include <string_view>

#include "paddle_lite/data/encoders/subword_encoder.h"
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

// As sentence-transformers counts them: with the start token, but without the end token.
int32_t CountPromptTokens(const LayerConfig& text, const Tokenizer& tokenizer) {
  const std::string& prompt = text.data().subwords().prefix();
  if (prompt.empty()) return 0;
  std::vector<int32_t> ids = tokenizer.EncodeIds(prompt, SubwordEncoder(text).Options());
  if (!ids.empty() && tokenizer.IsSpecial(ids.back())) ids.pop_back();
  return static_cast<int32_t>(ids.size());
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

void OverrideTextOptions(const DataLayerConfig& own, int32_t positions, DataLayerConfig& data) {
  Require(own.has_subwords(),
          "this is a text model, so its input should be a data layer with `subwords {{}}`");
  Require(!own.subwords().has_vocab_size(),
          "the tokenizer comes from the model, so its input should have no vocab_size");
  Require(positions == 0 || own.subwords().max_length() <= positions,
          "the input's max_length should be at most {}, the model's number of positions, got {}",
          positions, own.subwords().max_length());
  data.mutable_subwords()->clear_pair_column();
  data.mutable_subwords()->clear_words();
  data.MergeFrom(own);
}

bool PoolsAfterPrompt(const ModelConfig& network) {
  return std::ranges::any_of(
      network.layer(), [](const LayerConfig& layer) { return layer.sequence_pool().has_skip(); });
}

void SkipPromptInPooling(const LayerConfig& text, const Tokenizer& tokenizer,
                         ModelConfig& network) {
  const int32_t count = CountPromptTokens(text, tokenizer);
  for (LayerConfig& layer : *network.mutable_layer()) {
    if (layer.sequence_pool().has_skip()) layer.mutable_sequence_pool()->set_skip(count);
  }
}

}  // namespace paddle_lite
