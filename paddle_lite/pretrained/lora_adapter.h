// Puts LoRA on a published model: new matrices to train, or those of an adapter of peft.
#pragma once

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

}  // namespace paddle_lite
