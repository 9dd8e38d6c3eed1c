// Rounding one group of a weight's row to int8 or int4, and back.

#pragma once

#include <array>
#include <span>

#include "math/half.h"
#include "math/weight_format.h"

namespace paddle_lite {

using GroupValues = std::array<float, kGroupSize>;
using GroupMatrix = std::array<GroupValues, kGroupSize>;

// How to round so that the errors of a group cancel on typical inputs, as in GPTQ (Frantar et al.,
// 2022). Values are rounded in order, and [i][j] of value i's error is added to the later value j.
struct ErrorFeedback {
  // `moments` is the sum of x x^T over samples x of the inputs that the group multiplies. If it is
  // zero or not finite, there is no feedback, and each value is rounded to its nearest step.
  explicit ErrorFeedback(GroupMatrix moments);

  GroupMatrix shares{};
};

// Writes the integers to `values` as a file holds them, and returns their scale. That is not finite
// if the floats are too large. `floats` is padded with zeros, and `feedback` may be null.
Half QuantizeWeights(WeightFormat format, std::span<const float> floats,
                     const ErrorFeedback* feedback, char* values);

GroupValues DequantizeWeights(WeightFormat format, const char* values, Half scale);

}  // namespace paddle_lite
