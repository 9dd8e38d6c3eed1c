// Ranks divide the tables, the update and the data among them.

#include "tests/tools/ranks_test.h"

namespace paddle_lite {
namespace {

using testing::HasSubstr;

// With 8 columns, a table of this many rows is large enough to be divided.
constexpr int kManyRows = 140'001;

constexpr const char* kTextClassifier = R"(
    layer { name: "text" type: "data" data { text {} } }
    layer { name: "topic" type: "data" data { label {} } }
    layer { name: "words" type: "lookup" input: "text" size: 4 dropout: 0.2 }
    layer { name: "mean" type: "sequence_pool" input: "words" }
    layer { name: "logits" type: "fc" input: "mean" }
    layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "topic"] })";

class RanksDivisionTest : public RanksTest {
 protected:
  void WriteTexts(const std::string& name, int rows, const std::string& more = "") const {
    std::string text = "text,topic\n";
    for (int row = 0; row < rows; ++row) {
      for (int word = 0; word <= row % 5; ++word)
        text += fmt::format("w{} ", (row * 7 + word) % 13);
      text += fmt::format(",t{}\n", row % 13 % 2);
    }
    Write(name, text + more);
  }
};

TEST_F(RanksDivisionTest, ADividedTableWithPadding) {
  WriteSamples(33);
  WriteNetwork(TextNetwork(kManyRows, "padding_id: 5"));
  ExpectSameRunOn({2, 3, 4});
}

// The item tower is run for the ranking's candidates only by the ranks that get a test batch.
TEST_F(RanksDivisionTest, ARecommenderWithClippingAndSeveralBatchesAStep) {
  WriteSamples(37);
  WriteSamples(7, "test.safetensors");
  WriteNetwork(R"(
    layer { name: "user" type: "data" data { vocab_size: 140000 } }
    layer { name: "item" type: "data" data { vocab_size: 8200 } }
    layer { name: "label" type: "data" data { vocab_size: 3 } }
    layer { name: "users" type: "lookup" input: "user" size: 8 }
    layer { name: "small" type: "lookup" input: "label" size: 8 }
    layer { name: "query" type: "add" input: ["users", "small"] }
    layer { name: "items" type: "lookup" input: "item" size: 128 }
    layer { name: "candidate" type: "fc" input: "items" size: 8 }
    layer { name: "loss" type: "in_batch_softmax" input: ["query", "candidate", "item"] in_batch_softmax { scale: 1 } })",
               R"(batch_size: 4 batches_per_step: 2 test_data { path: "test.safetensors" })");
  Edit("momentum: 0.5", "momentum: 0.5 clip_norm: 0.5");
  ExpectSameRunOn({3});
}

TEST_F(RanksDivisionTest, ThePaddingRowOfATiedTableStaysZero) {
  WriteSamples(37);
  WriteNetwork(R"(
    layer { name: "user" type: "data" data { vocab_size: 20 } }
    layer { name: "table" type: "lookup" input: "user" size: 7 lookup { padding_id: 15 } }
    layer { name: "logits" type: "fc" input: "table" size: 20 bias: false share: "table" }
    layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "user"] })");
  ExpectSameRunOn({3});
}

TEST_F(RanksDivisionTest, SlicesOfEveryKindResumeOnAnotherNumberOfRanks) {
  WriteSamples(37);
  WriteNetwork(TextNetwork(kManyRows), R"(batch_size: 8 validation_share: 0.3
      early_stopping { patience: 9 } weight_average { every_steps: 1 })");
  Edit(R"("sgd" learning_rate: 0.05 momentum: 0.5)", R"("adam" learning_rate: 0.01)");
  SucceedOn(1, TrainInto("whole"));
  SucceedOn(3, TrainInto("parts --num_passes=1"));
  SucceedOn(1, TrainInto("parts --num_passes=2 --resume"));
  SucceedOn(2, TrainInto("parts --resume"));
  EXPECT_LE(LargestGap("whole", "parts"), kSameWeights);

  SucceedOn(2, TrainInto("copy --num_passes=0 --init_model=whole/model.safetensors"));
  EXPECT_EQ(LargestGap("whole", "copy"), 0);
  SucceedOn(1, TrainInto("0 --num_passes=0"));
  SucceedOn(1, TrainInto("1 --num_passes=1"));
  Write("rank.sh", TrainInto("mixed --init_model=$OMPI_COMM_WORLD_RANK/model.safetensors"));
  EXPECT_THAT(Shell(Mpirun(2) + "sh rank.sh").err, HasSubstr("the initial model differs"));
}

TEST_F(RanksDivisionTest, NoRankHoldsATableWholeEvenToSaveIt) {
  WriteSamples(8);
  WriteNetwork(TextNetwork(4'000'000));  // With its momentum, 244 MiB.
  const auto peak_kib_on = [this](int ranks) {
    const std::string name = fmt::format("peaks{}", ranks);
    SucceedOn(ranks, fmt::format("/usr/bin/time -a -o {} -f %M {}", name,
                                 TrainInto(fmt::format("{} --num_passes=1", ranks))));
    return std::stod(Shell("sort -n " + name + " | tail -1").out);
  };
  EXPECT_LT(peak_kib_on(4), 0.45 * peak_kib_on(1));
  EXPECT_LE(LargestGap("1", "4"), kSameWeights);
}

TEST_F(RanksDivisionTest, StreamedTextComesInTheOrderOfOneProcess) {
  WriteTexts("rows.csv", 30'001);
  WriteTexts("test.csv", 700);
  WriteNetwork(kTextClassifier, R"(batch_size: 600 test_data { path: "test.csv" })");
  Edit(R"("data.safetensors")", R"("rows.csv" buffer_mb: 1)");
  Edit("num_passes: 4", "num_passes: 2");
  ExpectSameRunOn({3});
}

TEST_F(RanksDivisionTest, SortedTextIsMixedAsInOneProcessAndResumes) {
  std::string text = "text,topic\n";
  for (int row = 0; row < 25'000; ++row)
    text += fmt::format("w{} v{},t{}\n", row % 13 + row / 5000, row % 101, row / 22'500);
  Write("rows.csv", text);
  WriteNetwork(kTextClassifier,
               "batch_size: 1000 validation_share: 0.1 decision_threshold {} "
               "checkpoint { every_steps: 10 keep: 9 }");
  Edit(R"("data.safetensors")", R"("rows.csv" buffer_mb: 1)");
  Edit("num_passes: 4", "num_passes: 1");
  ExpectSameRunOn({2});

  const std::string checkpoint = "/checkpoint-000000010.safetensors";
  Write("resumed" + checkpoint, Read("1" + checkpoint));
  SucceedOn(1, TrainInto("resumed --resume"));
  EXPECT_EQ(Read("resumed/model.safetensors"), Read("1/model.safetensors"));
}

TEST_F(RanksDivisionTest, NoticesCountTheRowsOfAllRanks) {
  WriteTexts("rows.csv", 20);
  WriteTexts("test.csv", 1, "w1,new\nw2,new\n");
  WriteNetwork(kTextClassifier, R"(test_data { path: "test.csv" })");
  Edit("data.safetensors", "rows.csv");
  EXPECT_THAT(SucceedOn(4, TrainInto("out")).err,
              HasSubstr("2 of 3 rows have a class that training did not see"));
}

TEST_F(RanksDivisionTest, ABadRowThatOneRankEncodesIsReportedOnceByAll) {
  Write("rows.csv", "x,y\n1,1\n2,oops\n3,3\n");
  WriteNetwork(R"(
    layer { name: "x" type: "data" data { shape: 1 } }
    layer { name: "y" type: "data" data { shape: 1 } }
    layer { name: "guess" type: "fc" input: "x" }
    layer { name: "loss" type: "square_error" input: ["guess", "y"] })");
  Edit("data.safetensors", "rows.csv");
  const Outcome outcome = Shell(Mpirun(2) + TrainInto("out"));
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.err, HasSubstr("error: rows.csv:3: "));
  EXPECT_THAT(outcome.err, testing::Not(HasSubstr("rank 1:")));
}

TEST_F(RanksDivisionTest, LoraSendsNoFrozenWeight) {
  std::filesystem::copy(PADDLE_LITE_SOURCE_DIR "/tests/published/tiny_decoders", path(),
                        std::filesystem::copy_options::recursive);
  WriteNetwork(R"(
    layer { name: "text" type: "data" data { subwords { chat: true } } }
    layer { name: "targets" type: "data" data { shifted: "text" } }
    layer { name: "lm" type: "pretrained" input: "text" pretrained { model: "llama" lora { rank: 1 target: "query" } } }
    layer { name: "loss" type: "linear_cross_entropy" input: ["lm", "targets"] share: "lm" })",
               "batch_size: 3");
  Edit("data.safetensors", "chats.jsonl");
  ExpectSameRunOn({2, 3, 4});

  constexpr int kAdapterBytes = 2 * (16 + 16) * 4;  // Two blocks, each with one pair of vectors.
  const auto timing = nlohmann::json::parse(
      SucceedOn(2, "paddle_trainer time --config=net.prototxt --seconds=0.01 --json").out);
  EXPECT_NEAR(timing.at("bytes_sent"), kAdapterBytes, 32);
}

}  // namespace
}  // namespace paddle_lite
