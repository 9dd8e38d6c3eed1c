#include "paddle_lite/pretrained/prompts.h"

#include <algorithm>
#include <vector>

#include "paddle_lite/data/encoders/subword_encoder.h"

namespace paddle_lite {
namespace {

// As sentence-transformers counts them: with the start token, but without the end token.
int32_t CountPromptTokens(const LayerConfig& text, const Tokenizer& tokenizer) {
  const std::string& prompt = text.data().subwords().prefix();
  if (prompt.empty()) return 0;
  std::vector<int32_t> ids = tokenizer.EncodeIds(prompt, SubwordEncoder(text).Options());
  if (!ids.empty() && tokenizer.IsSpecial(ids.back())) ids.pop_back();
  return static_cast<int32_t>(ids.size());
}

}  // namespace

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
