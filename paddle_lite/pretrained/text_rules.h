// The options of a `subwords` layer that make it read text as a published model needs. They are
// written into the config, so a model file that lacks them keeps its own answers.
#pragma once

#include "paddle_lite/text/tokenizer.h"
#include "proto/trainer_config.pb.h"

namespace paddle_lite {

// Sets those that the published model's text layer does not have yet. `own` is the config's data
// layer that stands for it, if there is one.
void AddTextRules(const DataLayerConfig* own, ModelConfig& network);

// Makes a language model learn, after each text, a token at which its generation stops. A layer of
// `written` that chooses its own end token keeps it, and generation stops there too.
void EndTextsWhereGenerationStops(const ModelConfig& written, ModelConfig& network);

// A run that was `begun` on a published model without those options also ends without them.
void KeepTextRulesOf(const ModelConfig& begun, ModelConfig& network);

// Puts the options of a config's `own` data layer over the model's.
// `positions` is the longest text that the network takes, or 0 if there is no limit.
void OverrideTextOptions(const DataLayerConfig& own, int32_t positions, DataLayerConfig& data);

// Whether some pooling of a published model leaves the prompt out, as include_prompt can ask.
bool PoolsAfterPrompt(const ModelConfig& network);

// Tells each such pooling how many tokens the prefix of the layer `text` has.
void SkipPromptInPooling(const LayerConfig& text, const Tokenizer& tokenizer, ModelConfig& network);

}  // namespace paddle_lite
