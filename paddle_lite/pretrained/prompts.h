// A prompt is what an embedder expects in front of a text. It is the prefix of its data layer.
#pragma once

#include <string>

#include "paddle_lite/text/tokenizer.h"
#include "proto/trainer_config.pb.h"

namespace paddle_lite {

// Whether some pooling of a published model leaves the prompt out, as include_prompt can ask.
bool PoolsAfterPrompt(const ModelConfig& network);

// Tells each such pooling how many tokens the prefix of the layer `text` has.
void SkipPromptInPooling(const LayerConfig& text, const Tokenizer& tokenizer, ModelConfig& network);

}  // namespace paddle_lite
