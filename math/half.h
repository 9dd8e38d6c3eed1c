#pragma once

#include <bit>
#include <cstdint>

#include "base/portable.h"

namespace paddle_lite {

// An IEEE 754 binary16 value. It is a storage format only: arithmetic is done in float.
class Half {
 public:
  Half() = default;

  // Rounds to the nearest value, ties to even.
  PADDLE_LITE_HOST_DEVICE explicit Half(float value) {
    const auto bits = std::bit_cast<uint32_t>(value);
    const uint32_t magnitude = bits & 0x7fffffffU;
    uint32_t result = 0;
    if (magnitude > kFloatInfinity) {
      result = 0x7e00;
    } else if (magnitude >= std::bit_cast<uint32_t>(65520.0F)) {
      result = 0x7c00;
    } else if (magnitude < std::bit_cast<uint32_t>(0x1p-14F)) {
      // Floats next to 0.5 are spaced like subnormal halves, so the addition does the rounding.
      result = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) -
               std::bit_cast<uint32_t>(0.5F);
    } else {
      result = (magnitude - kBiasDifference + 0xfff + ((magnitude >> 13) & 1)) >> 13;
    }
    bits_ = static_cast<uint16_t>(result | ((bits >> 16) & 0x8000));
  }

  PADDLE_LITE_HOST_DEVICE explicit operator float() const {
    const uint32_t magnitude = bits_ & 0x7fffU;
    float result = 0;
    if (magnitude >= 0x7c00) {
      result = std::bit_cast<float>(kFloatInfinity | (magnitude << 13));
    } else if (magnitude < 0x400) {
      result = static_cast<float>(magnitude) * 0x1p-24F;
    } else {
      result = std::bit_cast<float>((magnitude << 13) + kBiasDifference);
    }
    return (bits_ & 0x8000) != 0 ? -result : result;
  }

 private:
  static constexpr uint32_t kFloatInfinity = 0x7f800000;
  static constexpr uint32_t kBiasDifference = (127 - 15) << 23;

  uint16_t bits_;
};

// bfloat16: the upper 16 bits of a float. It too is a storage format only.
class BFloat16 {
 public:
  BFloat16() = default;

  // Rounds to the nearest value, ties to even.
  PADDLE_LITE_HOST_DEVICE explicit BFloat16(float value) {
    const auto bits = std::bit_cast<uint32_t>(value);
    const bool is_nan = (bits & 0x7fffffffU) > 0x7f800000U;
    bits_ = is_nan ? 0x7fc0 : static_cast<uint16_t>((bits + 0x7fff + ((bits >> 16) & 1)) >> 16);
  }

  PADDLE_LITE_HOST_DEVICE explicit operator float() const {
    return std::bit_cast<float>(uint32_t{bits_} << 16);
  }

 private:
  uint16_t bits_;
};

}  // namespace paddle_lite
