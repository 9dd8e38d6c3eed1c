#include "paddle_lite/training/augmenter.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>

#include "math/cpu/cpu_backend.h"
#include "tests/support/test_network.h"

namespace paddle_lite {
namespace {

// How often each image comes out, of 900 that are 1 2 above 3 4.
std::map<std::vector<float>, int> CountAugmented(const std::string& options, int64_t step = 0) {
  const std::unique_ptr<Backend> backend = MakeCpuBackend(1);
  const TestNetwork net(
      "layer { name: 'x' type: 'data' data { shape: [1, 2, 2] image { " + options + " } } }",
      *backend);
  Column images;
  for (int i = 0; i < 900; ++i) images.floats.insert(images.floats.end(), {1, 2, 3, 4});
  const Batch batch = net.MakeBatch({{"x", images}});
  Augmenter augmenter(net.network(), Plan(net.graph(), {net.graph().inputs()}));
  const std::vector<float>& values = augmenter.Apply(batch, step).columns[0].floats;
  std::map<std::vector<float>, int> counts;
  for (auto image = values.begin(); image != values.end(); image += 4) ++counts[{image, image + 4}];
  return counts;
}

TEST(AugmenterTest, MirrorsHalfOfTheImages) {
  const auto counts = CountAugmented("flip: true");
  EXPECT_EQ(counts.size(), 2U);
  EXPECT_NEAR(counts.at({1, 2, 3, 4}), 450, 60);
  EXPECT_NEAR(counts.at({2, 1, 4, 3}), 450, 60);
  EXPECT_EQ(CountAugmented("").at({1, 2, 3, 4}), 900);
}

TEST(AugmenterTest, CropsEvenlyFromTheImageOnBlack) {
  const auto counts = CountAugmented("crop_padding: 1 mean: 0.5 std: 0.25");
  EXPECT_EQ(counts.size(), 9U);
  EXPECT_NEAR(counts.at({-2, -2, -2, 1}), 100, 40);
  EXPECT_NEAR(counts.at({4, -2, -2, -2}), 100, 40);
  EXPECT_NEAR(counts.at({2, -2, 4, -2}), 100, 40);
}

TEST(AugmenterTest, DrawsFollowFromTheStep) {
  EXPECT_EQ(CountAugmented("crop_padding: 1", 5), CountAugmented("crop_padding: 1", 5));
  EXPECT_NE(CountAugmented("crop_padding: 1", 5), CountAugmented("crop_padding: 1", 6));
}

}  // namespace
}  // namespace paddle_lite
