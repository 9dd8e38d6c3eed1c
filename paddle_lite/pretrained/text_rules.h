// The options of a `subwords` layer that make it read text as a published model needs. They are
// written into the config, so a model file that lacks them keeps its own answers.
#pragma once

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

}  // namespace paddle_lite
