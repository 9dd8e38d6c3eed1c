// The options of `generation` that forbid or favour tokens, as transformers' logits processors do.
#pragma once

#include <cstdint>
#include <span>

#include "proto/trainer_config.pb.h"

namespace paddle_lite {

struct NextToken {
  std::span<const int32_t> before;  // The ids of the prompt and of the sample so far.
  int64_t number = 0;               // How many of those are the sample's.
  std::span<float> logits;
  int32_t first_id = 0;  // The id that the first logit is for.
};

void ApplyTokenRules(const GenerationConfig& config, std::span<const int32_t> end_ids,
                     const NextToken& next);

}  // namespace paddle_lite
