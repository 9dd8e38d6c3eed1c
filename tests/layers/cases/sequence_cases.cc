// Properties of the sequence layers that the PyTorch references do not cover.

#include <fmt/format.h>

#include <array>

#include "paddle_lite/generation/decoder.h"
#include "paddle_lite/network/random_batch.h"
#include "tests/layers/cases/layer_test.h"

namespace paddle_lite {
namespace {

constexpr int kTokenKinds = 7;

// Each makes "y" of "table", whose steps have six values.
const std::map<std::string, std::string>& CausalNetworks() {
  static const std::map<std::string, std::string> kNetworks = {
      {"lstm", R"(layer { name: "y" type: "lstm" input: "table" size: 5 lstm { layers: 2 } })"},
      {"gru", R"(layer { name: "y" type: "gru" input: "table" size: 17 })"},
      {"conv",
       R"(layer { name: "y" type: "sequence_conv" input: "table" size: 4 sequence_conv { dilation: 2 causal: true } })"},
      {"relative", R"(
         layer { name: "k" type: "fc" input: "table" size: 6 }
         layer { name: "v" type: "fc" input: "table" size: 6 }
         layer { name: "y" type: "dot_product_attention" input: ["table", "k", "v"]
                 dot_product_attention { heads: 2 causal: true relative_buckets: 8 relative_max_distance: 20 } })"},
      {"transformer", R"(
         layer { name: "x" type: "position" input: "table" position { max_length: 80 } }
         layer { name: "first" type: "attention" input: "x" attention { heads: 2 causal: true } }
         layer { name: "norm" type: "rms_norm" input: "first" }
         layer { name: "y" type: "attention" input: "norm" attention { causal: true } })"}};
  return kNetworks;
}

std::string LanguageModel(const std::string& layers, const std::string& generation = "") {
  return fmt::format(R"(model {{
    layer {{ name: "tokens" type: "data" data {{ vocab_size: {0} sequence: true }} }}
    layer {{ name: "table" type: "lookup" input: "tokens" size: 6 }}
    {1}
    layer {{ name: "logits" type: "fc" input: "y" size: {0} }}
    layer {{ name: "next" type: "sampling_id" input: "logits" }}
    generation {{ from: "next" feed: "tokens" {2} }} }})",
                     kTokenKinds, layers, generation);
}

// The prediction after the last of `ids`, computed in one pass with no KV cache.
std::vector<float> LastLogits(const TestNetwork& net, const std::vector<int32_t>& ids) {
  const Column tokens{.ids = ids, .offsets = {0, static_cast<int32_t>(ids.size())}};
  const std::vector<float> all = net.Predict("logits", net.MakeBatch({{"tokens", tokens}})).floats;
  return {all.end() - kTokenKinds, all.end()};
}

class CausalNetworkTest : public NamedCaseTest {
 protected:
  // `seen` gives how many of a sample's last ids should count, from how many it has.
  void ExpectWholePasses(const TestNetwork& net, Decoder& decoder, int prompt_length, int steps,
                         const std::function<int(int)>& seen) {
    const std::vector<int32_t> prompt =
        RandomBatch(net.graph(), std::array{prompt_length}, 1).columns[0].ids;
    std::vector<std::vector<int32_t>> samples(2, prompt);
    decoder.Start(prompt, 2);
    for (int step = 0; step < steps; ++step) {
      const Matrix logits = decoder.Predict();
      const std::array<int32_t, 2> next = {step % kTokenKinds, (3 * step + 1) % kTokenKinds};
      for (int i = 0; i < 2; ++i) {
        const std::vector<int32_t> context(samples[i].end() - seen(prompt_length + step),
                                           samples[i].end());
        const std::string name = fmt::format("sample {}, step {}", i, step);
        ExpectSameTensors({{name, backend().Download(logits.Rows(i, 1))}},
                          {{name, LastLogits(net, context)}});
        samples[i].push_back(next[i]);
      }
      decoder.Append(next);
    }
  }
};

TEST_P(CausalNetworkTest, GivesStepByStepTheLogitsOfAWholePass) {
  const TestNetwork net(LanguageModel(CausalNetworks().at(name())), backend());
  Decoder decoder(net.network());
  // The first prompt goes in two pieces, and nothing of it may be left for the second.
  ExpectWholePasses(net, decoder, 66, 1, std::identity());
  ExpectWholePasses(net, decoder, 1, 7, std::identity());
}

TEST_P(CausalNetworkTest, StartsAgainFromHalfOfAFullContext) {
  const TestNetwork net(LanguageModel(CausalNetworks().at(name()), "context: 6"), backend());
  Decoder decoder(net.network());
  ExpectWholePasses(net, decoder, 9, 7,
                    [](int length) { return std::array{6, 3, 4, 5, 6, 3, 4}[length - 9]; });
}

TEST_P(CausalNetworkTest, FeedsEachTokenOnce) {
  const TestNetwork net(LanguageModel(CausalNetworks().at(name())), backend());
  Decoder decoder(net.network());
  decoder.Start(std::array{1, 2, 3}, 1);
  EXPECT_EQ(decoder.Predict().stride(), 3 * kTokenKinds);  // The logits of all the steps fed.
  decoder.Append(std::array{4});
  EXPECT_EQ(decoder.Predict().stride(), kTokenKinds);
}

INSTANTIATE_TEST_SUITE_P(, CausalNetworkTest,
                         testing::Combine(testing::ValuesIn(BackendsUnderTest()),
                                          testing::Values("lstm", "gru", "conv", "relative",
                                                          "transformer")),
                         NamedCaseTest::Describe);

TEST_P(LayerTest, ASequenceDoesNotDependOnItsNeighbours) {
  const TestNetwork net(R"(
    layer { name: "x" type: "data" data { shape: 4 sequence: true } }
    layer { name: "position" type: "position" input: "x" position { max_length: 20 } }
    layer { name: "lstm" type: "lstm" input: "position" size: 3 lstm { bidirectional: true } }
    layer { name: "gru" type: "gru" input: "lstm" size: 3 gru { bidirectional: true } }
    layer { name: "attention" type: "attention" input: "gru" attention { heads: 2 } }
    layer { name: "conv" type: "sequence_conv" input: "attention" size: 5 }
    layer { name: "y" type: "sequence_pool" input: "conv" })",
                        backend());
  const Batch alone = RandomBatch(net.graph(), std::array{5}, 1);
  Batch among = RandomBatch(net.graph(), std::array{2, 5, 0, 17}, 1);
  std::ranges::fill(among.columns[0].floats, NAN);
  std::ranges::copy(alone.columns[0].floats, among.columns[0].floats.begin() + 8);
  const std::vector<float> y = net.Predict("y", among).floats;
  ExpectSameTensors({{"y", {y.begin() + 5, y.begin() + 10}}},
                    {{"y", net.Predict("y", alone).floats}});
  EXPECT_THAT(std::vector(y.begin() + 10, y.begin() + 15), testing::Each(0));

  for (const auto& [name, gradient] :
       net.Differentiate(RandomBatch(net.graph(), std::array{0, 0}, 1)).gradients) {
    EXPECT_THAT(gradient, testing::Each(0)) << name << ", in a batch with no steps";
  }
}

TEST_P(LayerTest, ASequencePastTheLastPositionIsAnError) {
  const TestNetwork net(R"(
    layer { name: "x" type: "data" data { shape: 4 sequence: true } }
    layer { name: "y" type: "position" input: "x" position { max_length: 3 } })",
                        backend());
  EXPECT_EQ(
      ErrorOf([&] { net.Predict("y", RandomBatch(net.graph(), std::array{3, 4}, 1)); }),
      "layer \"y\" (position): sample 1: expected at most 3 steps, as max_length says, got 4");
}

}  // namespace
}  // namespace paddle_lite
