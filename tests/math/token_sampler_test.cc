#include "math/token_sampler.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "math/philox.h"
#include "tests/math/error_of.h"

namespace paddle_lite {
namespace {

// Each token's probability, with the filters applied one after another to the sorted vocabulary.
std::vector<double> FilteredProbabilities(const std::vector<float>& logits,
                                          const TokenSampling& options) {
  std::vector<int> order(logits.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int id) { return logits[id]; });
  if (options.basic.top_k > 0) order.resize(std::min<size_t>(order.size(), options.basic.top_k));
  const auto weight = [&](int id) {
    return std::exp((static_cast<double>(logits[id]) - logits[order[0]]) /
                    options.basic.temperature);
  };
  double total = 0;
  for (const int id : order) total += weight(id);
  std::vector<double> kept(logits.size());
  double reached = 0;
  for (const int id : order) {
    if (reached >= options.basic.top_p * total || weight(id) < options.min_p) break;
    reached += kept[id] = weight(id);
  }
  for (double& probability : kept) probability /= reached;
  return kept;
}

TEST(TokenSamplerTest, ADrawSelectsFromTheFilteredDistribution) {
  std::mt19937 random(1);
  std::vector<float> logits(1500);
  for (float& logit : logits) logit = std::normal_distribution<float>(0, 3)(random);
  std::fill_n(logits.begin(), 600, -INFINITY);
  TokenSampler sampler;
  for (const TokenSampling& options : std::vector<TokenSampling>{{{1, 0, 1}},
                                                                 {{2.5F, 0, 1}},
                                                                 {{1.5F, 40, 1}},
                                                                 {{2, 1000, 1}},
                                                                 {{1.5F, 0, 0.8F}},
                                                                 {{2, 0, 1}, 0.05F},
                                                                 {{2, 0, 0.3F}, 0.02F},
                                                                 {{3, 200, 0.9F}, 0.2F}}) {
    const std::vector<double> expected = FilteredProbabilities(logits, options);
    for (int i = 0; i < 100; ++i) {
      const uint64_t draw = i == 0 ? 0 : (i == 1 ? UINT64_MAX : Draw64(7, i, 0));
      const int32_t id = sampler.Sample(logits, options, draw);
      const double before = std::accumulate(expected.begin(), expected.begin() + id, 0.0);
      ASSERT_GT(expected[id], 0);
      EXPECT_NEAR(static_cast<double>(draw) * 0x1p-64, before + expected[id] / 2,
                  expected[id] / 2 + 1e-5);
    }
  }
}

TEST(TokenSamplerTest, TiesGoToTheLowestId) {
  std::vector<float> logits(2000, -1);
  logits[1999] = logits[700] = logits[1300] = 4;
  TokenSampler sampler;
  EXPECT_EQ(sampler.Sample(logits, {{0}}, 0), 700);
  EXPECT_THAT(sampler.Top(logits, 4), testing::ElementsAre(700, 1300, 1999, 0));
  EXPECT_NEAR(sampler.LogSumExp(logits), std::log(3 * std::exp(4.0) + 1997 * std::exp(-1.0)), 1e-5);
}

TEST(TokenSamplerTest, LogitsThatAreNoDistributionAreAnError) {
  const auto error = [](float most, float last) {
    std::vector<float> logits(1001, most);
    logits.back() = last;
    return ErrorOf([&] { TokenSampler().Sample(logits, {{0}}, 0); });
  };
  EXPECT_THAT(error(1, NAN), testing::HasSubstr("expected finite logits, got nan"));
  EXPECT_THAT(error(1, INFINITY), testing::HasSubstr("expected finite logits, got inf"));
  EXPECT_THAT(error(-INFINITY, -INFINITY), testing::HasSubstr("got only zeros"));
}

}  // namespace
}  // namespace paddle_lite
