// Drawing an id in proportion to a row of weights.
//
// Weights become integer masses, whose sums are exact in any order. So a sampler that adds them in
// parallel draws the same id as one that adds them in turn, and an id of weight 0 is never drawn.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>

#include "math/portable.h"

namespace paddle_lite {

struct SamplingOptions {
  float temperature = 1;  // Weights are raised to 1 / temperature; 0 picks the largest.
  int32_t top_k = 0;      // Then only the k largest stay; 0 keeps all.
  float top_p = 1;        // Then only the fewest largest that hold this share of what is left.
};

PADDLE_LITE_HOST_DEVICE inline bool IsSamplingWeight(float weight) {
  return weight >= 0 && weight < INFINITY;
}

// Orders a row's ids by weight, the lower id ranking higher in a tie. No two ranks are equal.
PADDLE_LITE_HOST_DEVICE inline uint64_t SamplingRank(float weight, int64_t id) {
  uint32_t bits = 0;
  memcpy(&bits, &weight, sizeof bits);
  // Dropping the sign ranks -0 as 0.
  return (uint64_t{bits & 0x7fffffffU} << 32) | static_cast<uint32_t>(~id);
}

PADDLE_LITE_HOST_DEVICE inline int32_t IdOfRank(uint64_t rank) {
  return static_cast<int32_t>(~static_cast<uint32_t>(rank));
}

// A row of `count` masses sums to about 2^62 at most.
PADDLE_LITE_HOST_DEVICE inline uint64_t SamplingMass(float weight, float largest, int64_t count,
                                                     float temperature) {
  double share = static_cast<double>(weight) / largest;
  if (temperature != 1) share = pow(share, 1.0 / temperature);
  return static_cast<uint64_t>(share * (0x1p62 / static_cast<double>(count)));
}

// The mass that top_p must reach. The slack lets 0.6 + 0.3 reach 0.9, however each was rounded.
PADDLE_LITE_HOST_DEVICE inline uint64_t TopPMass(uint64_t total, float top_p) {
  return static_cast<uint64_t>(static_cast<double>(total) * top_p * (1 - 0x1p-21));
}

// The wording of the two ways in which a row cannot be sampled.
std::string DescribeBadWeight(int64_t row, int64_t id, float weight);
std::string DescribeZeroWeights(int64_t row);

// The id that `draw`, uniform over 64 bits, picks. `scratch` has room for two values a weight.
// Throws, naming `row`, on NaN, infinity, a negative weight, or only zeros.
int32_t SampleRow(std::span<const float> weights, const SamplingOptions& options, uint64_t draw,
                  int64_t row, uint64_t* scratch);

}  // namespace paddle_lite
