// SIMD loops over one row of logits in host memory, for sampling tokens.
#pragma once

#include <cstdint>
#include <span>

namespace paddle_lite::cpu {

// The index of the first NaN or, if there is none, of the first largest value. `x` is not empty.
int64_t ArgMax(std::span<const float> x);

// Sets y = exp((x - largest) * scale) and returns the sum. No x may exceed `largest`.
double ExpAndSum(std::span<const float> x, float largest, float scale, float* y);

}  // namespace paddle_lite::cpu
