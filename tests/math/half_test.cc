#include "math/half.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>

namespace paddle_lite {
namespace {

constexpr int kHalfInfinity = 0x7c00;

int BitsOfHalf(float value) { return std::bit_cast<uint16_t>(Half(value)); }
float ValueOfHalf(int bits) {
  return static_cast<float>(std::bit_cast<Half>(static_cast<uint16_t>(bits)));
}

TEST(HalfTest, EveryFiniteValueWidensExactlyAndNarrowsBack) {
  for (int bits = 0; bits < kHalfInfinity; ++bits) {
    const int exponent = bits >> 10;
    const int fraction = bits & 1023;
    const double value =
        exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
    ASSERT_EQ(ValueOfHalf(bits), value);
    ASSERT_EQ(ValueOfHalf(bits | 0x8000), -value);
    ASSERT_EQ(BitsOfHalf(-ValueOfHalf(bits)), bits | 0x8000);
  }
}

TEST(HalfTest, RoundsToNearestWithTiesToEven) {
  for (int bits = 0; bits + 1 < kHalfInfinity; ++bits) {
    const float tie = (ValueOfHalf(bits) + ValueOfHalf(bits + 1)) / 2;
    ASSERT_EQ(BitsOfHalf(tie), bits + bits % 2);
    ASSERT_EQ(BitsOfHalf(std::nextafter(tie, 0.0F)), bits);
    ASSERT_EQ(BitsOfHalf(std::nextafter(tie, INFINITY)), bits + 1);
  }
}

TEST(HalfTest, OverflowsToInfinityAndKeepsNan) {
  EXPECT_EQ(BitsOfHalf(65519), kHalfInfinity - 1);
  EXPECT_EQ(BitsOfHalf(65520), kHalfInfinity);
  EXPECT_EQ(ValueOfHalf(BitsOfHalf(-INFINITY)), -INFINITY);
  EXPECT_TRUE(std::isnan(ValueOfHalf(BitsOfHalf(NAN))));
}

}  // namespace
}  // namespace paddle_lite
