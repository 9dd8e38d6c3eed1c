// Normalisations and distances of values whose squares overflow a float.

#include <cfloat>
#include <cmath>

#include "tests/math/cases/backend_test.h"

namespace paddle_lite {
namespace {

constexpr float kRootOfThree = 1.7320508F;

TEST_P(BackendTest, LayerNormOfHugeValues) {
  // In the last row, x - mean overflows too.
  const Matrix x = Make<float>(3, 4,
                               {1e20F, -1e20F, 1e20F, -1e20F, 4e30F, 0, 0, 0,  //
                                FLT_MAX, -FLT_MAX, -FLT_MAX, -FLT_MAX});
  op::LayerNorm norm{x, Make<float>(1, 4, {1, 1, 1, 1}), {}, 1e-5F, Blank(3, 4), Blank(3, 2)};
  Run(norm);
  constexpr float kRest = -1 / kRootOfThree;
  EXPECT_THAT(Read(norm.y), AreNear({1, -1, 1, -1, kRootOfThree, kRest, kRest, kRest, kRootOfThree,
                                     kRest, kRest, kRest}));
  norm.centered = false;
  Run(norm);
  EXPECT_THAT(Read(norm.y), AreNear({1, -1, 1, -1, 2, 0, 0, 0, 1, -1, -1, -1}));
}

TEST_P(BackendTest, LayerNormBackwardOfHugeValues) {
  for (const float size : {1e20F, 1e35F}) {
    const op::LayerNorm norm{Make<float>(1, 4, {size, -size, size, -size}),
                             Make<float>(1, 4, {1, 1, 1, 1}),
                             {},
                             1e-5F,
                             Blank(1, 4),
                             Blank(1, 2)};
    const op::LayerNormBackward backward{norm.x,       norm.gain,
                                         norm.moments, Make<float>(1, 4, {1, 2, -1, -2}),
                                         Blank(1, 4),  Blank(1, 4)};
    Run(norm);
    Run(backward);
    EXPECT_THAT(Read(backward.dx), AreNear({1 / size, 2 / size, -1 / size, -2 / size}));
    EXPECT_THAT(Read(backward.dgain), AreNear({1, -2, -1, 2}));
  }
}

// A mean that is off by one rounding error would make every output 1 or -1.
TEST_P(BackendTest, LayerNormOfALargeConstantIsZero) {
  constexpr int kCols = 387;
  for (const float value : {1234567.9F, 3.3e19F, FLT_MAX}) {
    const op::LayerNorm norm{Make(1, kCols, std::vector<float>(kCols, value)),
                             Make(1, kCols, std::vector<float>(kCols, 1)),
                             {},
                             1e-5F,
                             Blank(1, kCols),
                             Blank(1, 2)};
    Run(norm);
    EXPECT_THAT(Read(norm.y), testing::Each(0.0F));
  }
}

TEST_P(BackendTest, BatchNormOfHugeValues) {
  const Matrix x = Make<float>(4, 3,
                               {1e20F, FLT_MAX, 1, -1e20F, -FLT_MAX, 3,  //
                                1e20F, -FLT_MAX, 1, -1e20F, -FLT_MAX, 3});
  const Matrix sums = Blank(op::kChannelSumRows, 3, DType::kFloat64);
  const op::BatchNorm norm{x, {Blank(2, 3), Make<float>(1, 3, {1, 1, 1})}, Blank(4, 3)};
  Run(op::SumChannels{x, sums});
  Run(op::ChannelMoments{.sums = sums, .moments = norm.norm.moments});
  Run(norm);
  constexpr float kRest = -1 / kRootOfThree;
  EXPECT_THAT(Read(norm.y),
              AreNear({1, kRootOfThree, -1, -1, kRest, 1, 1, kRest, -1, -1, kRest, 1}));
}

TEST_P(BackendTest, RunningStatisticsIgnoreAChannelWithoutAFiniteVariance) {
  const Matrix sums = Blank(op::kChannelSumRows, 4, DType::kFloat64);
  const op::UpdateRunningMoments update{sums, 0.5F, Make<float>(1, 4, {0, 0, 0, 0}),
                                        Make<float>(1, 4, {1, 1, 1, 1})};
  Run(op::SumChannels{Make<float>(2, 4, {1e30F, INFINITY, NAN, 1, 0, 0, 0, 3}), sums});
  Run(update);
  EXPECT_THAT(Read(update.running_mean), AreNear({0, 0, 0, 1}));
  EXPECT_THAT(Read(update.running_variance), AreNear({1, 1, 1, 1.5F}));
}

TEST_P(BackendTest, TripletLossOfHugeValues) {
  const op::TripletLoss triplet{Make<float>(1, 2, {0, 0}),
                                Make<float>(1, 2, {6e20F, 8e20F}),
                                Make<float>(1, 2, {3e20F, -4e20F}),
                                1,
                                Blank(1, 1),
                                Blank(1, 6)};
  Run(triplet);
  EXPECT_THAT(Read(triplet.losses), AreNear({5e20F}));
  EXPECT_THAT(Read(triplet.slopes.Columns(2, 4)), AreNear({0.6F, 0.8F, -0.6F, 0.8F}));
}

}  // namespace
}  // namespace paddle_lite
