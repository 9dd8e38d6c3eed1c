// The head that an exported adapter brings. Its weights are peft's `modules_to_save`, or sentence
// modules. peft has no place for its class and labels, so those are in a file of their own.
#pragma once

#include "paddle_lite/pretrained/model_folder.h"

namespace paddle_lite {

// Values that replace those of the base model's config.json.
inline constexpr const char* kHeadSettingsFile = "head_config.json";

// The part of a config.json that describes the head.
Json HeadSettingsOf(const Json& config);

// An empty object if there is no adapter, or if it brings no head.
Json ReadHeadSettings(const std::filesystem::path& adapter);

// Whether the adapter's tensor of this name belongs to a classification head.
bool IsSavedHeadTensor(const std::string& name);

// Puts the adapter's head in place of any that the base model's `tensors` have.
void ReplaceHeadTensors(const ModelFolder& adapter, TensorMap& tensors);

}  // namespace paddle_lite
