// From a user's texts to a model with a BPE vocabulary of its own.

#include "tests/support/trainer_test.h"

namespace paddle_lite {
namespace {

class LearnedSubwordsTest : public TrainerTest {
 protected:
  static constexpr const char* kTrain =
      "train --config=net.prototxt --train_data=train.csv --threads=1 --save_dir=";

  void SetUp() override {
    std::string rows = "text,label\n";
    for (int i = 0; i < 20; ++i) rows += "good café,yes\nbad 東京 film,no\n";
    Write("train.csv", rows);
  }

  void WriteClassifier(const std::string& options) {
    Write("net.prototxt",
          "model { layer { name: 'text' type: 'data' data { subwords { " + options + R"( } } }
          layer { name: "label" type: "data" data { label {} } }
          layer { name: "table" type: "lookup" input: "text" size: 8 }
          layer { name: "mean" type: "sequence_pool" input: "table" }
          layer { name: "logits" type: "fc" input: "mean" }
          layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "label"] } }
          optimizer { type: "adam" learning_rate: 0.1 } num_passes: 9)");
  }

  std::string IdsIn(const std::string& name, const std::string& contents,
                    const std::string& run = "run") {
    return Succeed("predict --layers=text --model=" + run +
                   "/model.safetensors --input=" + Write(name, contents))
        .out;
  }
};

TEST_F(LearnedSubwordsTest, TheModelFileKeepsTheVocabulary) {
  WriteClassifier("vocab_size: 300");
  EXPECT_EQ(ResultOf(kTrain + std::string("run"))["accuracy"], 1);
  // The start token, a word that was learned, and the bytes of one that was not.
  EXPECT_THAT(IdsIn("a.csv", "text\ngood?\n"),
              testing::MatchesRegex("\\{\"text\":\\[0,2[5-9][0-9],64\\]\\}\n"));
}

TEST_F(LearnedSubwordsTest, SpacesInQuotesBelongToTheText) {
  WriteClassifier("vocab_size: 257");
  Succeed(kTrain + std::string("run"));
  const std::string spaced = "{\"text\":[0,33,98,33]}\n";
  EXPECT_EQ(IdsIn("a.jsonl", R"({"text": " a "})"), spaced);
  EXPECT_EQ(IdsIn("a.csv", "id,text\r\n1,\" a \"\r\n"), spaced);
  EXPECT_EQ(IdsIn("b.csv", "id, text\r\n1, a \r\n"), "{\"text\":[0,98]}\n");
  EXPECT_EQ(IdsIn("b.jsonl", R"({"text": ["a", "a"]})"), "{\"text\":[0,98,33,98]}\n");
}

TEST_F(LearnedSubwordsTest, OneNoteCountsTheTextsThatWereCut) {
  WriteClassifier("vocab_size: 300 max_length: 3");
  const std::string notes = Succeed(kTrain + std::string("run")).err;
  EXPECT_THAT(notes,
              testing::HasSubstr("train.csv: 20 texts are cut to the max_length of 3 tokens"));
  EXPECT_EQ(notes.find("are cut"), notes.rfind("are cut"));
}

TEST_F(LearnedSubwordsTest, LearningNeedsASize) {
  WriteClassifier("");
  EXPECT_THAT(FailureOf(kTrain + std::string("run")),
              testing::HasSubstr("subwords { vocab_size: 8000 }"));
  WriteClassifier("vocab_size: 100");
  EXPECT_THAT(FailureOf(kTrain + std::string("run")), testing::HasSubstr("at least 257"));
}

TEST_F(LearnedSubwordsTest, FineTuningKeepsTheVocabularyButMayChangeTheLength) {
  WriteClassifier("vocab_size: 300");
  Succeed(kTrain + std::string("run"));
  WriteClassifier("vocab_size: 300 max_length: 64");
  Write("train.csv", "text,label\nquite quite other,yes\nother words,no\n");
  Succeed(kTrain + std::string("tuned --init_model=run/model.safetensors"));
  EXPECT_EQ(IdsIn("a.csv", "text\ngood other\n", "tuned"), IdsIn("a.csv", "text\ngood other\n"));
}

// With few merges, the characters of 東京 are spread over several tokens.
TEST_F(LearnedSubwordsTest, ALanguageModelWritesWholeCharactersAndStops) {
  Write("net.prototxt", R"(model {
      layer { name: "text" type: "data" data { subwords { vocab_size: 259 } } }
      layer { name: "targets" type: "data" data { shifted: "text" } }
      layer { name: "table" type: "lookup" input: "text" size: 16 }
      layer { name: "lstm" type: "lstm" input: "table" size: 24 }
      layer { name: "logits" type: "fc" input: "lstm" }
      layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "targets"] }
      layer { name: "probabilities" type: "softmax" input: "logits" }
      layer { name: "next" type: "sampling_id" input: "probabilities" }
      generation { from: "next" feed: "text" } }
      optimizer { type: "adam" learning_rate: 0.03 } batch_size: 8 num_passes: 20)");
  Succeed(kTrain + std::string("run"));
  EXPECT_EQ(
      ResultOf("generate --model=run/model.safetensors --temperature=0 --prompt=bad")["texts"][0],
      "bad 東京 film");
}

}  // namespace
}  // namespace paddle_lite
