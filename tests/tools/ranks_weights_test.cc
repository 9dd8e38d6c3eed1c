// Any number of ranks trains the same model.

#include "tests/support/image_files.h"
#include "tests/tools/ranks_test.h"

namespace paddle_lite {
namespace {

std::string TowersNetwork(const std::string& more_inputs) {
  return R"(
    layer { name: "user" type: "data" data { vocab_size: 20 } }
    layer { name: "user_table" type: "lookup" input: "user" size: 8 }
    layer { name: "user_out" type: "fc" input: "user_table" size: 8 }
    layer { name: "user_vector" type: "row_l2_norm" input: "user_out" }
    layer { name: "item" type: "data" data { vocab_size: 10 } }
    layer { name: "item_table" type: "lookup" input: "item" size: 8 }
    layer { name: "item_out" type: "fc" input: "item_table" size: 8 }
    layer { name: "item_vector" type: "row_l2_norm" input: "item_out" }
    layer {
      name: "loss" type: "in_batch_softmax" in_batch_softmax { scale: 3 }
      input: ["user_vector", "item_vector")" +
         more_inputs + "] }";
}

constexpr const char* kTokenLayers = R"(
    layer { name: "words" type: "data" data { vocab_size: 30 sequence: true } }
    layer { name: "next" type: "data" data { vocab_size: 30 sequence: true } }
    layer { name: "table" type: "lookup" input: "words" size: 8 dropout: 0.2 })";

constexpr const char* kNormedNetwork = R"(
    layer { name: "image" type: "data" data { shape: [2, 4, 4] } }
    layer { name: "label" type: "data" data { vocab_size: 3 } }
    layer { name: "conv" type: "conv" input: "image" size: 4 conv { kernel: 3 padding: 1 } }
    layer { name: "norm" type: "batch_norm" input: "conv" activation: "relu" dropout: 0.3 }
    layer { name: "h" type: "fc" input: "norm" size: 8 activation: "tanh" dropout: 0.2 }
    layer { name: "logits" type: "fc" input: "h" size: 3 }
    layer {
      name: "loss" type: "softmax_cross_entropy" input: ["logits", "label"]
      softmax_cross_entropy { class_weights: [1, 3, 0.5] }
    })";

class RanksWeightsTest : public RanksTest {};

TEST_F(RanksWeightsTest, MlpWhoseLastBatchHasOneSample) {
  WriteSamples(33);
  WriteNetwork(kMlp);
  ExpectSameRunOn({2, 3, 4});
}

TEST_F(RanksWeightsTest, Text) {
  WriteSamples(37);
  WriteNetwork(TextNetwork(30));
  ExpectSameRunOn({2, 3});
}

TEST_F(RanksWeightsTest, Towers) {
  WriteSamples(37);
  WriteNetwork(TowersNetwork(""));
  ExpectSameRunOn({2, 3});
}

TEST_F(RanksWeightsTest, Lstm) {
  WriteSamples(37);
  WriteNetwork(std::string(kTokenLayers) + R"(
    layer { name: "lstm" type: "lstm" input: "table" size: 8 }
    layer { name: "logits" type: "fc" input: "lstm" size: 30 }
    layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "next"] })");
  ExpectSameRunOn({2, 3});
}

TEST_F(RanksWeightsTest, VisionTransformerWithDropoutOnItsSteps) {
  WriteSamples(33);
  WriteNetwork(R"(
    layer { name: "image" type: "data" data { shape: [2, 4, 4] } }
    layer { name: "label" type: "data" data { vocab_size: 3 } }
    layer { name: "conv" type: "conv" input: "image" size: 4 conv { kernel: 2 stride: 2 } }
    layer { name: "steps" type: "patches" input: "conv" dropout: 0.3 patches { class_token: true } }
    layer { name: "mixed" type: "attention" input: "steps" }
    layer { name: "first" type: "sequence_pool" input: "mixed" sequence_pool { type: FIRST } }
    layer { name: "logits" type: "fc" input: "first" }
    layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "label"] })");
  ExpectSameRunOn({3});
}

TEST_F(RanksWeightsTest, DropoutBatchNormAndClassWeights) {
  WriteSamples(33);
  WriteNetwork(kNormedNetwork);
  ExpectSameRunOn({2, 3});
}

TEST_F(RanksWeightsTest, TowersThatMaskRepeatsAndCountItems) {
  WriteSamples(34);
  WriteNetwork(TowersNetwork(R"(, "item")"));
  ExpectSameRunOn({3});
}

TEST_F(RanksWeightsTest, SampledSoftmaxOverSequencesInSeveralBatchesAStep) {
  WriteSamples(38);
  WriteNetwork(std::string(kTokenLayers) + R"(
    layer { name: "loss" type: "sampled_softmax" input: ["table", "next"] sampled_softmax { samples: 5 } })",
               "batch_size: 4 batches_per_step: 2");
  ExpectSameRunOn({3});
}

TEST_F(RanksWeightsTest, BatchNormInSeveralBatchesAStep) {
  WriteSamples(37);
  WriteNetwork(kNormedNetwork, "batch_size: 4 batches_per_step: 2");
  ExpectSameRunOn({3});
}

// The wide layer fills a bucket in the middle of backward. One table is shared with a dense layer,
// and the other is not lazy and is looked up by ids that are drawn.
TEST_F(RanksWeightsTest, SeveralBucketsDenseTablesAndDrawnIds) {
  WriteSamples(35);
  WriteNetwork(R"(
    layer { name: "user" type: "data" data { vocab_size: 20 } }
    layer { name: "image" type: "data" data { shape: [2, 4, 4] } }
    layer { name: "odds" type: "softmax" input: "image" }
    layer { name: "drawn" type: "sampling_id" input: "odds" }
    layer { name: "hint" type: "lookup" input: "drawn" size: 8 lookup { pool: SUM lazy: false } }
    layer { name: "table" type: "lookup" input: "user" size: 8 }
    layer { name: "both" type: "add" input: ["hint", "table"] }
    layer { name: "h1" type: "fc" input: "both" size: 520 activation: "tanh" }
    layer { name: "h2" type: "fc" input: "h1" size: 520 activation: "tanh" }
    layer { name: "h3" type: "fc" input: "h2" size: 8 activation: "tanh" }
    layer { name: "logits" type: "fc" input: "h3" size: 20 bias: false share: "table" }
    layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "user"] })");
  ExpectSameRunOn({3});
}

TEST_F(RanksWeightsTest, VocabulariesAndMeansLearnedFromATable) {
  std::string rows = "text,size,topic\n";
  for (int i = 0; i < 37; ++i) rows += fmt::format("w{} w{},{},t{}\n", i % 7, i % 11, i * i, i % 3);
  Write("rows.csv", rows);
  WriteNetwork(R"(
    layer { name: "text" type: "data" data { text {} } }
    layer { name: "size" type: "data" data { numbers {} } }
    layer { name: "topic" type: "data" data { label {} } }
    layer { name: "words" type: "lookup" input: "text" size: 8 lookup { pool: MEAN } }
    layer { name: "both" type: "concat" input: ["words", "size"] }
    layer { name: "logits" type: "fc" input: "both" }
    layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "topic"] })");
  Edit("data.safetensors", "rows.csv");
  ExpectSameRunOn({2});
}

TEST_F(RanksWeightsTest, ImagesThatAreCroppedAtRandom) {
  for (uint8_t i = 0; i < 37; ++i)
    Write(fmt::format("images/{}/{}.png", i % 2, i), PngFile(4, 4, PixelsOf({200, i, 30}, 16)));
  WriteNetwork(R"(
    layer { name: "image" type: "data" data { shape: [3, 4, 4] image { flip: true crop_padding: 1 } } }
    layer { name: "label" type: "data" data { label {} } }
    layer { name: "logits" type: "fc" input: "image" }
    layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "label"] })");
  Edit("data.safetensors", "images");
  ExpectSameRunOn({2});
}

TEST_F(RanksWeightsTest, OnEmulatedGpus) {
  const std::string folder = PADDLE_LITE_BIN_DIR "/../tests/cuda";
  if (!std::filesystem::exists(folder + "/libpaddle_lite_cuda.so"))
    GTEST_SKIP() << "the emulation is not built";
  WriteSamples(34);
  WriteNetwork(TowersNetwork(R"(, "item")") + R"(
    layer { name: "label" type: "data" data { vocab_size: 3 } }
    layer { name: "words" type: "data" data { vocab_size: 140000 sequence: true } }
    layer { name: "divided" type: "lookup" input: "words" size: 8 lookup { pool: MEAN } }
    layer { name: "both" type: "add" input: ["user_out", "divided"] }
    layer { name: "logits" type: "fc" input: "both" size: 3 dropout: 0.2 }
    layer { name: "other_loss" type: "softmax_cross_entropy" input: ["logits", "label"] })");
  // The emulation is built with AddressSanitizer, which has to be loaded first.
  ExpectSameRunOn(
      {2},
      fmt::format(
          "env ASAN_OPTIONS=detect_leaks=0 LD_LIBRARY_PATH='{0}:{0}/../../lib' LD_PRELOAD=$(ldd "
          "'{0}/libpaddle_lite_cuda.so' | awk '/libasan/ {{ print $3 }}') ",
          folder),
      " --use_gpu");
}

TEST_F(RanksWeightsTest, ACheckpointResumesOnAnotherNumberOfRanks) {
  WriteSamples(37);
  WriteNetwork(kNormedNetwork);
  SucceedOn(1, TrainInto("whole"));
  SucceedOn(3, TrainInto("parts --num_passes=1"));
  EXPECT_THAT(SucceedOn(2, TrainInto("parts --num_passes=3 --resume")).err,
              testing::HasSubstr("in each of 3 ranks and is now on"));
  SucceedOn(1, TrainInto("parts --resume"));
  EXPECT_LE(LargestGap("whole", "parts"), kSameWeights);
}

TEST_F(RanksTest, TheBytesOfAStepDoNotGrowWithATable) {
  const auto bytes_with = [this](const std::string& network) {
    WriteNetwork(network);
    const Outcome outcome = SucceedOn(
        2, "paddle_trainer time --config=net.prototxt --sequence_length=4 --seconds=0.01 --json");
    return nlohmann::json::parse(outcome.out).at("bytes_sent").get<int64_t>();
  };
  // A rank's 4 samples use 16 rows of 8 floats, each with its number.
  constexpr int64_t kRowBytes = 16 * (8 * 4 + 4);
  const int64_t bytes = bytes_with(TextNetwork(10'000));
  EXPECT_THAT(bytes, testing::AllOf(testing::Ge(kRowBytes), testing::Le(kRowBytes + 256)));
  EXPECT_NEAR(bytes_with(TextNetwork(100'000)), bytes, 4);  // A few ids repeat in the small one.
  // Of a divided table, half the rows are fetched, and their gradients are sent back.
  EXPECT_NEAR(bytes_with(TextNetwork(1'000'000)), bytes, kRowBytes / 10.0);
  EXPECT_EQ(bytes_with(TextNetwork(10'000, "lazy: false")), bytes);
}

}  // namespace
}  // namespace paddle_lite
