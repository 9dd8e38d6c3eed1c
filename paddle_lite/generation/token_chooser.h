#pragma once

#include <cstdint>
#include <span>

#include "math/token_sampler.h"
#include "paddle_lite/generation/scheduler.h"
#include "paddle_lite/types/generation.h"

namespace paddle_lite {

// Draws a model's next token, in place of its sampling_id layer.
class TokenChooser {
 public:
  TokenChooser(const Graph& graph, const Decoder& decoder);

  // The model's options, overridden by those that are given. Throws if one is out of range.
  TokenSampling ChooseSampling(const GenerateOptions& options) const;
  uint64_t KeyOf(uint64_t seed) const;

  // Returns the id of the sample's token of that `number`. Afterwards the prediction's scores are
  // logits.
  int32_t Draw(const Scheduler::Prediction& prediction, const TokenSampling& sampling,
               uint64_t draw, int64_t number);
  // Adds the log-probabilities of `id` and of the `top` likeliest tokens to a sample's details.
  void RecordLogProbabilities(std::span<const float> logits, int32_t id, int top,
                              SampleDetails& to);

 private:
  const GenerationConfig& config_;
  const Node& from_;
  std::span<const int32_t> end_ids_;
  bool gets_logits_;
  int32_t first_id_;
  // The number of special ids (unseen, start mark) that are never drawn. They come before the first
  // real token.
  int32_t special_ids_ = 0;
  TokenSampler sampler_;
};

}  // namespace paddle_lite
