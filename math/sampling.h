// Samples an id with probability proportional to a row of weights, like torch.multinomial.
//
// Weights are converted to integers ("masses"), whose sums are exact in any order. A parallel
// sampler therefore draws the same id as a serial one, and an id of weight 0 is never drawn.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>

#include "base/portable.h"

namespace paddle_lite {

struct SamplingOptions {
  float temperature = 1;  // Weights are raised to 1 / temperature; 0 picks the largest.
  int32_t top_k = 0;      // Next, only the k largest are kept; 0 keeps all.
  // Last, only the fewest largest weights that sum to this share of the total are kept (nucleus
  // sampling).
  float top_p = 1;
};

PADDLE_LITE_HOST_DEVICE inline bool IsSamplingWeight(float weight) {
  return weight >= 0 && weight < INFINITY;
}

// A unique sort key for an id: a larger weight ranks higher, and in a tie the lower id does.
PADDLE_LITE_HOST_DEVICE inline uint64_t SamplingRank(float weight, int64_t id) {
  uint32_t bits = 0;
  memcpy(&bits, &weight, sizeof bits);
  // The sign bit is dropped so that -0 ranks the same as 0.
  return (uint64_t{bits & 0x7fffffffU} << 32) | static_cast<uint32_t>(~id);
}

PADDLE_LITE_HOST_DEVICE inline int32_t IdOfRank(uint64_t rank) {
  return static_cast<int32_t>(~static_cast<uint32_t>(rank));
}

// Converts a weight to an integer mass, scaled so that `count` masses sum to about 2^62 at most.
PADDLE_LITE_HOST_DEVICE inline uint64_t SamplingMass(float weight, float largest, int64_t count,
                                                     float temperature) {
  double share = static_cast<double>(weight) / largest;
  if (temperature != 1) share = pow(share, 1.0 / temperature);
  return static_cast<uint64_t>(share * (0x1p62 / static_cast<double>(count)));
}

// The mass that top_p must reach. It is lowered slightly so that 0.6 + 0.3 reaches 0.9 despite
// rounding.
PADDLE_LITE_HOST_DEVICE inline uint64_t TopPMass(uint64_t total, float top_p) {
  return static_cast<uint64_t>(static_cast<double>(total) * top_p * (1 - 0x1p-21));
}

// The error messages for a row that cannot be sampled.
std::string DescribeBadWeight(int64_t row, int64_t id, float weight);
std::string DescribeZeroWeights(int64_t row);

// Returns the id that `draw`, a uniform 64-bit number, selects. `scratch` must hold two values per
// weight. Throws, naming `row`, if a weight is NaN, infinite or negative, or if all are zero.
int32_t SampleRow(std::span<const float> weights, const SamplingOptions& options, uint64_t draw,
                  int64_t row, uint64_t* scratch);

}  // namespace paddle_lite
