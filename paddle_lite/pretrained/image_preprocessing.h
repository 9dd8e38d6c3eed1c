#pragma once

#include "paddle_lite/pretrained/model_folder.h"
#include "proto/data_layer_config.pb.h"

namespace paddle_lite {

inline constexpr const char* kPreprocessorFile = "preprocessor_config.json";

// The data layer's options that resize, crop and normalise an image as the model's own library
// does. They come from preprocessor_config.json, or from the pretrained_cfg in a timm model's
// config.json. `model_type` chooses the processor if the file does not name one.
DataLayerConfig ReadImagePreprocessing(const ModelFolder& folder, const std::string& model_type);

// Puts the options of a config's `own` data layer over those.
void OverrideImageOptions(const DataLayerConfig& own, DataLayerConfig& data);

// The reverse: a preprocessor_config.json, or changes to timm's pretrained_cfg, that prepare images
// as `data` does.
Json ToPreprocessorSettings(const DataLayerConfig& data);
void UpdateTimmSettings(const DataLayerConfig& data, Json& settings);

}  // namespace paddle_lite
