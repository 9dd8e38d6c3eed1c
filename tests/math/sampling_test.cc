#include "math/sampling.h"

#include <gtest/gtest.h>

#include <vector>

#include "math/philox.h"

namespace paddle_lite {
namespace {

int32_t PickWithDraw(const std::vector<float>& weights, uint64_t draw,
                     const SamplingOptions& options = {}) {
  std::vector<uint64_t> scratch(2 * weights.size());
  return SampleRow(weights, options, draw, 0, scratch.data());
}

TEST(SamplingTest, TheExtremeDrawsNeverPickAWeightOfZero) {
  for (const SamplingOptions& options : {SamplingOptions{}, SamplingOptions{50, 3, 0.99F}}) {
    EXPECT_EQ(PickWithDraw({0, 0.5F, 0.5F, 0}, 0, options), 1);
    EXPECT_EQ(PickWithDraw({0, 0.5F, 0.5F, 0}, UINT64_MAX, options), 2);
  }
}

TEST(SamplingTest, EachOfAMillionEqualWeightsOwnsAMillionthOfTheDraws) {
  const std::vector<float> weights(1'000'000, 1e-6F);
  constexpr uint64_t kShare = UINT64_MAX / 1'000'000;
  for (const int32_t id : {0, 1, 499'999, 876'543, 999'999}) {
    EXPECT_EQ(PickWithDraw(weights, id * kShare + kShare / 1000), id);
    EXPECT_EQ(PickWithDraw(weights, (id + 1) * kShare - kShare / 1000), id);
  }
}

// Philox4x32-10 of a counter and a key of zeros, from Random123's known answers.
TEST(PhiloxTest, GivesThePublishedNumbers) {
  EXPECT_EQ(Draw64(0, 0, 0), 0xe169c58d6627e8d5);
  EXPECT_EQ(DrawWords(0, 0, 0, 0).v[3], 0x9b00dbd8);
}

TEST(PhiloxTest, KeysDifferBySeedAndByUse) {
  EXPECT_NE(RandomKey(1, "hidden"), RandomKey(2, "hidden"));
  EXPECT_NE(RandomKey(1, "hidden"), RandomKey(1, "output"));
}

TEST(PhiloxTest, UniformNumbersAreNeverZeroOrOne) {
  EXPECT_GT(ToUniform(0), 0);
  EXPECT_LT(ToUniform(UINT32_MAX), 1);
}

}  // namespace
}  // namespace paddle_lite
