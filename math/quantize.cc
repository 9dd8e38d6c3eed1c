#include "math/quantize.h"

#include <algorithm>
#include <cmath>

#include "math/packed_weight.h"

namespace paddle_lite {
namespace {

// The share of the inputs' mean power that is assumed in every direction. It bounds the harm on
// inputs that are unlike the samples.
constexpr float kDamping = 0.05F;
// The largest value of an int4 group lies this many steps below zero. Clipping it slightly, to -8,
// buys finer steps for the others.
constexpr float kInt4StepsToLargest = 8.2F;

// The fast Walsh-Hadamard transform. Every stage has this one form, which compilers vectorise.
void RotateGroup(GroupValues& group) {
  constexpr int64_t kHalf = kGroupSize / 2;
  for (int64_t size = 1; size < kGroupSize; size *= 2) {
    const GroupValues before = group;
    for (int64_t i = 0; i < kHalf; ++i) {
      group[2 * i] = before[i] + before[kHalf + i];
      group[2 * i + 1] = before[i] - before[kHalf + i];
    }
  }
  for (float& value : group) value *= kHadamardScale;
}

// The value that the low half of an int4 byte holds. The high half holds the fourth after it.
int64_t LowValueOfByte(int64_t byte) { return byte / 4 * 8 + byte % 4; }

// Half has few digits below 2^-14. A scale that was rounded towards zero there would clip the
// group's values, or erase them.
Half RoundScale(float scale) {
  if (std::abs(scale) >= 0x1p-14F) return Half(scale);
  return Half(std::copysign(std::ceil(std::abs(scale) * 0x1p24F) * 0x1p-24F, scale));
}

}  // namespace

// This factors the rotated moments as (I + S) D (I + S)^T, with S strictly upper triangular.
ErrorFeedback::ErrorFeedback(GroupMatrix moments) {
  for (GroupValues& row : moments) RotateGroup(row);
  for (int64_t i = 0; i < kGroupSize; ++i) {
    for (int64_t j = 0; j < i; ++j) std::swap(moments[i][j], moments[j][i]);
  }
  for (GroupValues& row : moments) RotateGroup(row);
  float power = 0;
  for (int64_t i = 0; i < kGroupSize; ++i) power += moments[i][i] / kGroupSize;
  if (!std::isfinite(power) || power < 1e-20F) return;
  for (int64_t i = 0; i < kGroupSize; ++i) moments[i][i] += kDamping * power;
  for (int64_t last = kGroupSize - 1; last > 0; --last) {
    for (int64_t i = 0; i < last; ++i) {
      const float share = shares[i][last] = moments[i][last] / moments[last][last];
      for (int64_t j = 0; j < last; ++j) moments[i][j] -= share * moments[last][j];
    }
  }
}

Half QuantizeWeights(WeightFormat format, std::span<const float> floats,
                     const ErrorFeedback* feedback, char* values) {
  GroupValues exact{};
  std::ranges::copy(floats, exact.begin());
  RotateGroup(exact);
  const float largest = std::ranges::max(exact, {}, [](float value) { return std::abs(value); });
  const bool is_int8 = format == WeightFormat::kInt8;
  const Half stored_scale =
      RoundScale(is_int8 ? std::abs(largest) / 127 : largest / -kInt4StepsToLargest);
  const auto scale = static_cast<float>(stored_scale);
  if (!std::isfinite(scale)) return stored_scale;

  constexpr float kRounder = 0x1.8p23F;  // Adding this leaves no bits for a fraction.
  const float inverse = scale == 0 ? 0 : 1 / scale;
  const float lowest = is_int8 ? -127 : -8;
  const float highest = is_int8 ? 127 : 7;
  GroupValues wanted = exact;
  std::array<int, kGroupSize> steps{};
  for (int64_t i = 0; i < kGroupSize; ++i) {
    const float step =
        std::min(highest, std::max(lowest, wanted[i] * inverse)) + kRounder - kRounder;
    steps[i] = static_cast<int>(step);
    if (feedback == nullptr) continue;
    const float error = exact[i] - step * scale;
    // Earlier values have a share of 0. Starting on a whole vector keeps the stores aligned.
    for (int64_t j = i / 4 * 4; j < kGroupSize; ++j) wanted[j] += feedback->shares[i][j] * error;
  }
  for (int64_t byte = 0; byte < InfoOf(format).RowBytes(kGroupSize); ++byte) {
    const int64_t low = LowValueOfByte(byte);
    values[byte] =
        static_cast<char>(is_int8 ? steps[byte] : steps[low] + 8 + 16 * (steps[low + 4] + 8));
  }
  return stored_scale;
}

GroupValues DequantizeWeights(WeightFormat format, const char* values, Half scale) {
  GroupValues group;
  if (format == WeightFormat::kInt8) {
    for (int64_t i = 0; i < kGroupSize; ++i) group[i] = static_cast<int8_t>(values[i]);
  } else {
    for (int64_t byte = 0; byte < kGroupSize / 2; ++byte) {
      group[LowValueOfByte(byte)] = static_cast<float>((values[byte] & 0xf) - 8);
      group[LowValueOfByte(byte) + 4] = static_cast<float>((values[byte] >> 4 & 0xf) - 8);
    }
  }
  RotateGroup(group);
  const auto factor = static_cast<float>(scale);
  for (float& value : group) value *= factor;
  return group;
}

}  // namespace paddle_lite
