// Published language models on the GPU, against the CPU.

#include <algorithm>
#include <cstdlib>

#include "paddle_lite/model/model_state.h"
#include "tests/cuda/gpu_test.h"
#include "tests/support/temp_folder.h"

namespace paddle_lite {
namespace {

class GpuLanguageModelTest : public GpuTest {
 protected:
  // The GPU check runs these tests away from where they were built.
  static std::string Tiny(const std::string& name) {
    const char* root = std::getenv("PADDLE_LITE_SOURCE_DIR");
    return (root == nullptr ? PADDLE_LITE_SOURCE_DIR : root) +
           ("/tests/published/tiny_decoders/" + name);
  }
};

// The first sequence runs into a second page of its KV cache, and the batch shrinks on the way.
TEST_F(GpuLanguageModelTest, ReplayedStepsGiveTheTokensAndProbabilitiesOfTheCpu) {
  const auto generate = [](bool use_gpu) {
    const std::vector<GenerateOptions> requests = {
        {.prompt = std::string(58, 'a'),
         .max_length = 12,
         .temperature = 0,
         .log_probabilities = 0},
        {.prompt = "the", .max_length = 5, .temperature = 0, .log_probabilities = 0}};
    return Generator(Model::Load(Tiny("llama"), {.use_gpu = use_gpu})).GenerateAll(requests);
  };
  const std::vector<Generation> expected = generate(false);
  const std::vector<Generation> actual = generate(true);
  const SampleDetails& longest = expected[0].details[0];
  ASSERT_GT(longest.prompt_tokens + std::ssize(longest.ids), KvPages::kTokens + 3);
  for (size_t i = 0; i < expected.size(); ++i) {
    EXPECT_EQ(actual[i].details[0].ids, expected[i].details[0].ids);
    EXPECT_THAT(
        actual[i].details[0].log_probabilities,
        testing::Pointwise(testing::FloatNear(1e-4), expected[i].details[0].log_probabilities));
  }
}

TEST_F(GpuLanguageModelTest, WeightsOfEveryFormatPredictInBothPrecisions) {
  const TempFolder folder;
  const Config config = Config::Parse(R"(model {
    layer { name: "id" type: "data" data { vocab_size: 70 } }
    layer { name: "label" type: "data" data { vocab_size: 66 } }
    layer { name: "table" type: "lookup" input: "id" size: 67 }
    layer { name: "hidden" type: "fc" input: "table" size: 64 activation: "tanh" }
    layer { name: "logits" type: "fc" input: "hidden" }
    layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "label"] } })");
  const Model original = Trainer(config).Snapshot();
  const std::string data = folder.Write("data.csv", "id,label\n1,2\n69,65\n30,0\n");
  const std::string path = folder.PathOf("model.safetensors");
  for (const Precision precision :
       {Precision::kFloat32, Precision::kBFloat16, Precision::kInt8, Precision::kInt4}) {
    original.Save(path, precision);
    const double expected = Model::Load(path).Test(data).loss;
    for (const bool bf16 : {false, true}) {
      const Model model = Model::Load(path, {.use_gpu = true, .gpu = {.bf16 = bf16}});
      EXPECT_NEAR(model.Test(data).loss, expected, 0.01);
      const bool keeps_its_bits = bf16 && precision == Precision::kBFloat16;
      const Node& hidden = model.state().graph.node(model.state().graph.Find("hidden"));
      EXPECT_EQ(std::ranges::any_of(model.state().weights.Of(hidden), &Matrix::is_packed),
                keeps_its_bits);
    }
  }
}

}  // namespace
}  // namespace paddle_lite
