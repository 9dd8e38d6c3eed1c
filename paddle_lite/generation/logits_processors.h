// What changes the logits before a token is drawn, as the logits processors of transformers do.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "proto/requests/generate.pb.h"
#include "proto/trainer_config.pb.h"

namespace paddle_lite {

struct NextToken {
  std::span<const int32_t> before;  // The ids of the prompt and the sample that are in the context.
  std::span<const int32_t> drawn;   // The ids of the sample so far.
  std::span<float> logits;
  int32_t first_id = 0;  // The id that the first logit is for.
};

// Applies the options of the model's `generation` block that forbid or favour tokens.
void ApplyTokenRules(const GenerationConfig& config, std::span<const int32_t> end_ids,
                     const NextToken& next);

// Applies a request's options, once the model's defaults have been filled in. `scratch` is reused
// from one token to the next.
void ProcessLogits(const schema::GenerateRequest& options, const NextToken& next,
                   std::vector<float>& scratch);

}  // namespace paddle_lite
