// What the files of a published language model say besides its layers.
#pragma once

#include "paddle_lite/network/graph.h"
#include "paddle_lite/pretrained/model_folder.h"

namespace paddle_lite {

// Gives a template plain values for what config.json nests or leaves null: each key of rope_scaling
// or rope_parameters becomes rope_KEY, and a sliding_window of null becomes 0.
void FlattenDecoderSettings(Json& settings);

// Sets the end ids and the defaults of sampling from generation_config.json, or else config.json.
void ApplyGenerationSettings(const ModelFolder& folder, const Graph& graph, ModelConfig& network);

// Makes the token that ends an answer in the layer's chat format end a sample too.
void AddChatEndId(const SubwordsConfig& subwords, const Tensor& tokenizer_json,
                  GenerationConfig& generation);

}  // namespace paddle_lite
