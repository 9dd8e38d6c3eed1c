// What changes the logits before a token is drawn, as the logits processors of transformers do.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "math/id_range.h"
#include "proto/requests/generate.pb.h"
#include "proto/trainer_config.pb.h"

namespace paddle_lite {

struct NextToken {
  std::span<const int32_t> before;  // The ids of the prompt and the sample that are in the context.
  std::span<const int32_t> drawn;   // The ids of the sample so far.
  std::span<float> logits;
  int32_t first_id = 0;  // The id that the first logit is for.
};

using LogitBias = std::vector<std::pair<int32_t, float>>;

// Reads the option logit_bias. Throws for an id outside the range.
LogitBias ParseLogitBias(std::string_view json, const IdRange& ids);

// What one sample may draw next.
struct TokenLimits {
  std::span<const std::pair<int32_t, float>> bias = {};
  // If it is not empty, a bit for each id. It says nothing of the end ids.
  std::span<const uint64_t> mask = {};
  bool may_end = true;
  std::optional<int32_t> forced = {};
};

// Applies the options of the model's `generation` block that forbid or favour tokens.
void ApplyTokenRules(const GenerationConfig& config, std::span<const int32_t> end_ids,
                     const NextToken& next);

// Applies a request's options, once the model's defaults have been filled in. `scratch` is reused
// from one token to the next.
void ProcessLogits(const schema::GenerateRequest& options, const NextToken& next,
                   std::vector<float>& scratch);

// This comes last, so that nothing can bring a forbidden token back.
void ApplyLimits(const TokenLimits& limits, std::span<const int32_t> end_ids, const NextToken& next,
                 std::vector<float>& scratch);

}  // namespace paddle_lite
