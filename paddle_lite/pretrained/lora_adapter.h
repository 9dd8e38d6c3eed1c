// Puts LoRA on a published model: new matrices to train, or those of an adapter of peft.
#pragma once

#include "paddle_lite/pretrained/model_folder.h"
#include "paddle_lite/pretrained/published_model.h"

namespace paddle_lite {

inline constexpr const char* kAdapterSettingsFile = "adapter_config.json";
inline constexpr const char* kAdapterWeightsFile = "adapter_model.safetensors";
// What peft puts in front of a module's name in the adapter's tensors.
inline constexpr std::string_view kAdapterPrefix = "base_model.model.";

// Each sets `lora` on layers of `network`, which is a copy of the model's.
void AddLora(const LoraConfig& lora, const PublishedModel& model, ModelConfig& network);
// It also adds the adapter's tensors to the model. Throws if peft would compute anything else with
// the adapter than W + scale B A.
void AddAdapter(const ModelFolder& adapter, PublishedModel& model, ModelConfig& network);

// An exported adapter may bring a head. Its weights are peft's `modules_to_save`, or sentence
// modules. peft has no place for its class and labels, so this file has values that replace those
// of the base model's config.json.
inline constexpr const char* kHeadSettingsFile = "head_config.json";

// The part of a config.json that describes the head.
Json HeadSettingsOf(const Json& config);

// An empty object if there is no adapter, or if it brings no head.
Json ReadHeadSettings(const std::filesystem::path& adapter);

// Puts the adapter's head in place of any that the base model's `tensors` have.
void ReplaceHeadTensors(const ModelFolder& adapter, TensorMap& tensors);

}  // namespace paddle_lite
