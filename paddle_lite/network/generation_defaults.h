#pragma once

#include <string_view>

#include "base/json.h"
#include "proto/requests/generate.pb.h"
#include "proto/trainer_config.pb.h"

namespace paddle_lite {

// The options that a model gives to requests that leave them out: those that its `generation` block
// or its sampling_id layer has under the same name. Throws a RequestError for a value that a
// request could not have.
schema::GenerateRequest GenerationDefaults(const GenerationConfig& generation,
                                           const SamplingIdConfig& sampler);

// Throws a RequestError unless the value has the option's type and range.
void SetGenerateOption(std::string_view name, const nlohmann::json& value,
                       schema::GenerateRequest& request);

}  // namespace paddle_lite
