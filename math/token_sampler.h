#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "math/sampling.h"

namespace paddle_lite {

// They apply in transformers' order: temperature, top_k, top_p and min_p.
struct TokenSampling {
  SamplingOptions basic;
  // Tokens that are less than this many times as likely as the likeliest are dropped.
  float min_p = 0;
};

// Replaces weights with their logarithms. Throws, naming `row`, as SampleRow does for a bad weight.
void WeightsToLogits(std::span<float> weights, int64_t row);

// Draws tokens from rows of logits on the host. Only a few vectorised passes touch the whole
// vocabulary, and SampleRow then chooses among the candidates that remain.
class TokenSampler {
 public:
  // Returns the index that `draw`, a uniform 64-bit number, selects. Throws if a logit is NaN or
  // +infinity, or if all are -infinity.
  int32_t Sample(std::span<const float> logits, const TokenSampling& options, uint64_t draw);

  // The logarithm of the softmax's denominator.
  double LogSumExp(std::span<const float> logits);
  // The indices of the `count` largest logits, largest first. They are valid until the next call.
  std::span<const int32_t> Top(std::span<const float> logits, int64_t count);

 private:
  int32_t ChooseAmongAll(std::span<const float> logits, float largest, float scale, uint64_t draw);
  int32_t SampleWeights(std::span<const float> weights, float top_p, uint64_t draw);

  std::vector<int32_t> candidates_;
  std::vector<float> weights_;
  std::vector<double> block_sums_;
  std::vector<uint64_t> scratch_;
};

}  // namespace paddle_lite
