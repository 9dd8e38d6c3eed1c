#include <algorithm>
#include <cmath>

#include "tests/math/cases/backend_test.h"

namespace paddle_lite {
namespace {

constexpr uint64_t kStreamKey = 0x0123456789abcdef;

// The step number needs more than 32 bits.
RandomStream LateStream(Trial& t) { return {kStreamKey, t.Of<int64_t>(1, 1, {5'000'000'003}), 7}; }

// Draws from `rows` copies of one row of weights.
std::vector<int32_t> DrawIds(Backend& backend, const std::vector<float>& weights, int64_t rows,
                             const SamplingOptions& options = {}, int64_t step = 0) {
  std::vector<float> copies(rows * weights.size());
  for (size_t i = 0; i < copies.size(); ++i) copies[i] = weights[i % weights.size()];
  Trial t(backend, {});
  const Matrix ids = t.Output(rows, 1, DType::kInt32);
  t.Run(op::SampleIds{{kStreamKey, t.Of<int64_t>(1, 1, {step})},
                      options,
                      t.Of(rows, std::ssize(weights), copies),
                      ids});
  return backend.Download<int32_t>(ids);
}

std::vector<int32_t> Distinct(std::vector<int32_t> ids) {
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

TEST_P(BackendTest, FillUniform) {
  CompareShapes([](Trial& t) { t.Run(op::FillUniform{kStreamKey, 3, t.Output()}); });
}

TEST_P(BackendTest, FillNormal) {
  CompareShapes([](Trial& t) { t.Run(op::FillNormal{kStreamKey, 0.5F, t.Output()}); });
  Compare(5, 7, [](Trial& t) { t.Run(op::FillNormal{kStreamKey, 0.5F, t.Output(), 2, 3}); });
}

TEST_P(BackendTest, Dropout) {
  CompareShapes([](Trial& t) {
    const Matrix x = t.Input();
    t.Run(op::Dropout{LateStream(t), 0, x, t.Result()});
    t.Run(op::Dropout{LateStream(t), 0.3F, x, t.Result()});
    t.Run(op::Dropout{LateStream(t), 0.9F, x, x});
  });
}

TEST_P(SamplerTest, SampleIds) {
  const auto sample = [](Trial& t, const Matrix& weights, const SamplingOptions& options) {
    t.Run(op::SampleIds{LateStream(t), options, weights, t.Output(t.rows(), 1, DType::kInt32)});
  };
  CompareShapes([&](Trial& t) { sample(t, t.Input(t.rows(), t.cols(), 0, 1), {}); }, 1);
  for (const int cols : {1, 33, 1025}) {
    Compare(7, cols, [&](Trial& t) {
      const std::vector<int32_t> levels = t.RandomIds(t.rows() * t.cols(), cols == 1 ? 1 : 0, 5);
      const Matrix tied =
          t.Of(t.rows(), t.cols(), std::vector<float>(levels.begin(), levels.end()));
      for (const Matrix& weights : {tied, t.Input(t.rows(), t.cols(), 0, 1)}) {
        for (const SamplingOptions& options :
             {SamplingOptions{.temperature = 0}, SamplingOptions{.temperature = 0.3F},
              SamplingOptions{.top_k = 5}, SamplingOptions{.top_k = 2000},
              SamplingOptions{.top_p = 0.37F}, SamplingOptions{1.7F, 20, 0.61F}}) {
          sample(t, weights, options);
        }
      }
    });
  }
}

TEST_P(SamplerTest, SamplingIsInProportionToWeightsOfAnySum) {
  const std::vector<int32_t> ids = DrawIds(backend(), {0.2F, 0.2F, 0}, 1000);
  EXPECT_EQ(Distinct(ids), (std::vector{0, 1}));
  EXPECT_NEAR(static_cast<double>(std::ranges::count(ids, 0)), 500, 64);  // Four deviations.
}

TEST_P(SamplerTest, SamplingRepeatsAtOneStepAndDiffersAtTheNext) {
  const std::vector<float> weights(10, 1);
  EXPECT_EQ(DrawIds(backend(), weights, 20), DrawIds(backend(), weights, 20));
  EXPECT_NE(DrawIds(backend(), weights, 20), DrawIds(backend(), weights, 20, {}, 1));
}

TEST_P(SamplerTest, SamplingOptionsCutTheChoices) {
  const auto drawn = [&](const std::vector<float>& weights, const SamplingOptions& options) {
    return Distinct(DrawIds(backend(), weights, 60, options));
  };
  EXPECT_EQ(drawn({1, 3, 3}, {.temperature = 0}), (std::vector{1}));
  EXPECT_EQ(drawn({2, 3, 2, 2}, {.top_k = 2}), (std::vector{0, 1}));
  EXPECT_EQ(drawn({0.1F, 0.6F, 0.3F}, {.top_p = 0.9F}), (std::vector{1, 2}));
  EXPECT_EQ(drawn({0.3F, 0.4F, 0.3F}, {.top_p = 1e-30F}), (std::vector{1}));
  // top_p is a share of what top_k leaves.
  EXPECT_EQ(drawn({3, 4, 2, 2}, {.top_k = 2, .top_p = 0.5F}), (std::vector{1}));
  EXPECT_EQ(drawn({3e38F, -0.0F, 3e38F}, {.temperature = 1e-3F}), (std::vector{0, 2}));
}

TEST_P(SamplerTest, SamplingAMillionEqualWeightsPassesAChiSquareTest) {
  constexpr int kIds = 1'000'000;
  constexpr int kDraws = 40;
  constexpr int kBins = 8;
  const Matrix weights = Make(1, kIds, std::vector<float>(kIds, 1e-6F));
  const Matrix id = Blank(1, 1, DType::kInt32);
  // The high digits of the ids reveal a cumulative sum that stops growing, and the low digits a
  // random draw with too few bits.
  std::vector<double> by_high_digits(kBins);
  std::vector<double> by_low_digits(kBins);
  for (int64_t step = 0; step < kDraws; ++step) {
    Run(op::SampleIds{{kStreamKey, Make<int64_t>(1, 1, {step})}, {}, weights, id});
    const int32_t drawn = Read<int32_t>(id)[0];
    ++by_high_digits.at(drawn / (kIds / kBins));
    ++by_low_digits.at(drawn % kBins);
  }
  for (const std::vector<double>& counts : {by_high_digits, by_low_digits}) {
    constexpr double kExpected = double{kDraws} / kBins;
    double chi_square = 0;
    for (const double count : counts) chi_square += std::pow(count - kExpected, 2) / kExpected;
    EXPECT_LT(chi_square, 18.48);  // The 99th percentile for seven degrees of freedom.
  }
}

TEST_P(SamplerTest, TheFirstRowThatCannotBeSampledIsReported) {
  const auto failure = [&](float first, float second) {
    return FailureOf(op::SampleIds{{kStreamKey, Make<int64_t>(1, 1, {0})},
                                   {},
                                   Make(3, 3, {1, 1, 1, 0, first, second, -9, 0, 0}),
                                   Blank(3, 1, DType::kInt32)});
  };
  const std::string expected = "row 1: expected finite weights that are not negative, got ";
  EXPECT_EQ(failure(1, NAN), expected + "nan for id 2");
  EXPECT_EQ(failure(INFINITY, 1), expected + "inf for id 1");
  EXPECT_EQ(failure(-0.5F, -2), expected + "-0.5 for id 1");
  EXPECT_EQ(failure(0, 0), "row 1: expected a weight above zero, got only zeros");
}

}  // namespace
}  // namespace paddle_lite
