// The relative position buckets and the options of dot_product_attention.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "tests/layers/cases/layer_test.h"

namespace paddle_lite {
namespace {

std::string SelfAttentionWith(const std::string& options) {
  return fmt::format(R"(
    layer {{ name: "zeros" type: "data" data {{ shape: 1 sequence: true }} }}
    layer {{ name: "v" type: "data" data {{ shape: 1 sequence: true }} }}
    layer {{ name: "y" type: "dot_product_attention" input: ["zeros", "zeros", "v"]
             dot_product_attention {{ {} }} }})",
                     options);
}

// With zero queries and keys, the attention weights are the softmax of the bias alone. Only the
// middle value is 1, so each output is the weight that its query gives to the middle key.
TEST_P(LayerTest, RelativeBucketsAreThoseOfMpnet) {
  constexpr int kMiddle = 135;
  constexpr int kLength = 2 * kMiddle + 1;
  // The least distance in each bucket, from transformers' MPNetEncoder.relative_position_bucket.
  const std::vector<int> edges = {0, 1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 23, 32, 46, 64, 91};
  const TestNetwork net(SelfAttentionWith("relative_buckets: 32"), backend());
  const std::vector<float> bias = net.Parameters().at("y.relative_bias");
  const auto odds = [&](int offset) {
    const auto bucket = std::ranges::upper_bound(edges, std::abs(offset)) - edges.begin() - 1;
    return std::exp(static_cast<double>(bias[bucket + (offset > 0 ? 16 : 0)]));
  };
  std::vector<float> expected;
  for (int query = 0; query < kLength; ++query) {
    double total = 0;
    for (int key = 0; key < kLength; ++key) total += odds(key - query);
    expected.push_back(static_cast<float>(odds(kMiddle - query) / total));
  }

  const Column zeros{.floats = std::vector<float>(kLength), .offsets = {0, kLength}};
  Column values = zeros;
  values.floats[kMiddle] = 1;
  const Batch batch = net.MakeBatch({{"zeros", zeros}, {"v", values}});
  ExpectSameTensors({{"y", net.Predict("y", batch).floats}}, {{"y", expected}});
}

TEST_P(LayerTest, DotProductAttentionRefusesBadOptions) {
  for (const auto& [options, message] : std::vector<std::pair<std::string, std::string>>{
           {"heads: 2", "heads should divide"},
           {"kv_heads: 2", "kv_heads should divide heads, which is 1, got 2"},
           {"window: 4", "needs `causal: true`"},
           {"relative_buckets: 3", "4 to 512"},
           {"relative_buckets: 32 relative_max_distance: 8", "9 to 4096"},
           {"relative_max_distance: 64", "has no effect without relative_buckets"}}) {
    const std::string config = SelfAttentionWith(options);
    EXPECT_THAT(ErrorOf([&] { TestNetwork(config, backend()); }), testing::HasSubstr(message));
  }
}

}  // namespace
}  // namespace paddle_lite
