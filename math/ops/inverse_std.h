// How layer norm and batch norm store 1 / sqrt(variance + epsilon) in a float.
#pragma once

#include <cmath>

#include "base/portable.h"

namespace paddle_lite::op {

// Near the largest float, x - mean can overflow and the inverse standard deviation is subnormal.
// Such values are multiplied by this power of two before they are standardised.
inline constexpr float kHugeValueScale = 0x1p-32F;

// Returns 1 / sqrt(variance). For a huge variance it returns the inverse standard deviation of
// x * kHugeValueScale instead, and negates it to say so. Standardizer in math/formulas decodes it.
PADDLE_LITE_HOST_DEVICE inline float EncodeInverseStd(double variance) {
  const double inverse = 1 / sqrt(variance);
  return static_cast<float>(inverse < 0x1p-100 ? -inverse / kHugeValueScale : inverse);
}

}  // namespace paddle_lite::op
