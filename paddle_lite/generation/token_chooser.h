#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "math/token_sampler.h"
#include "paddle_lite/generation/logits_processors.h"
#include "paddle_lite/generation/scheduler.h"
#include "paddle_lite/types/generation.h"
#include "proto/requests/generate.pb.h"

namespace paddle_lite {

// Draws a model's next token, in place of its sampling_id layer.
class TokenChooser {
 public:
  TokenChooser(const Graph& graph, const Decoder& decoder);

  // The model's own options.
  const schema::GenerateRequest& defaults() const { return defaults_; }
  // The request, with those where it has none.
  schema::GenerateRequest WithDefaults(const schema::GenerateRequest& request) const;
  uint64_t KeyOf(uint64_t seed) const;

  // Returns the id of the token that follows those that the sample has `drawn`, and overwrites the
  // prediction's scores. The options include the defaults.
  int32_t Draw(const Scheduler::Prediction& prediction, const schema::GenerateRequest& options,
               uint64_t draw, std::span<const int32_t> drawn, const TokenLimits& limits = {});
  // After a Draw whose options have `logprobs`, adds the log-probabilities of `id` and of the `top`
  // likeliest tokens to a sample's details.
  void RecordLogProbabilities(int32_t id, int top, SampleDetails& to);

 private:
  const GenerationConfig& config_;
  const Node& from_;
  std::span<const int32_t> end_ids_;
  bool gets_logits_;
  int32_t first_id_;
  // The number of special ids (unseen, start mark) that are never drawn. They come before the first
  // real token.
  int32_t special_ids_ = 0;
  schema::GenerateRequest defaults_;
  TokenSampler sampler_;
  std::vector<float> model_logits_;  // Those of the last Draw, before the request's options.
  std::vector<float> scratch_;
};

}  // namespace paddle_lite
