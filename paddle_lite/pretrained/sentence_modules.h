// What sentence-transformers adds to a text encoder: pooling, Dense modules and normalising.
#pragma once

#include <array>

#include "paddle_lite/pretrained/model_folder.h"
#include "proto/trainer_config.pb.h"

namespace paddle_lite {

inline constexpr const char* kModulesFile = "modules.json";
inline constexpr const char* kSentenceSettingsFile = "sentence_bert_config.json";
inline constexpr const char* kModelSettingsFile = "config_sentence_transformers.json";
// The heads of transformers' classes. An exported folder whose own head is among its modules has
// empty tensors of these names.
inline constexpr std::array<const char*, 3> kEmptyHeadTensors = {
    "classifier.weight", "classifier.out_proj.weight", "score.weight"};

bool HasSentenceModules(const ModelFolder& folder);

// Appends the layers that turn the tokens' vectors in `hidden` into one vector, `embedding`, and
// adds their weights to `tensors`. Without a modules.json, that is the mean over the tokens.
void AddSentenceModules(const ModelFolder& folder, const std::string& hidden, ModelConfig& model,
                        TensorMap& tensors);
// Removes those layers, and all after them, from a model that has them.
void RemoveSentenceModules(ModelConfig& model, TensorMap& tensors);

// Appends the layer kSearchLayer: the embedding at unit length, unless the model asks for its
// embeddings to be compared as they are.
void AddSearchVector(const ModelFolder& folder, ModelConfig& model);

// Gives the source the prompts and the distance that the folder asks for, if any.
void ApplySearchSettings(const ModelFolder& folder, PublishedSource& source);

// Sets the length limit, lower-casing and the prompt, as the folder's settings give them. The
// limit that `subwords` has already is that of the positions, and is never raised.
void ApplyTextSettings(const ModelFolder& folder, const ModelFolder& tokenizer,
                       SubwordsConfig& subwords);

// The settings of the Pooling module that pools in this way, or of the Dense module for this
// `fc` layer. Each throws if sentence-transformers has no such module.
Json PoolingSettings(SequencePoolConfig::Type pooling, int64_t size);
Json DenseSettings(const LayerConfig& layer, int64_t input_size, int64_t size);

}  // namespace paddle_lite
