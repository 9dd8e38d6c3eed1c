#include <fmt/format.h>

#include "tests/support/tensors.h"
#include "tests/support/trainer_test.h"

namespace paddle_lite {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class FineTuningTest : public TrainerTest {
 protected:
  FineTuningTest() {
    Write("old.csv", "text,topic\nlost card,cards\nsend money,transfers\ncard gone,cards\n");
    Write("new.csv", "text,topic\nrate rate today,rates\nrate,rates\nlost card,cards\n");
  }

  void WriteConfig(const std::string& table_options, const std::string& label = "label {}",
                   const std::string& loss = "softmax") const {
    Write("net.prototxt", fmt::format(R"(model {{
      layer {{ name: "text" type: "data" data {{ text {{}} }} }}
      layer {{ name: "topic" type: "data" data {{ {} }} }}
      layer {{ name: "words" type: "lookup" input: "text" size: 4 lookup {{ pool: MEAN }} {} }}
      layer {{ name: "logits" type: "weight_norm" input: "words" }}
      layer {{ name: "loss" type: "{}_cross_entropy" input: ["logits", "topic"] }}
    }} optimizer {{ learning_rate: 0.1 }} num_passes: 30)",
                                      label, table_options, loss));
  }

  void TrainBase(const std::string& data = "old.csv") const {
    Succeed("train --config=net.prototxt --save_dir=base --train_data=" + data);
  }

  static std::string Tune(const std::string& data = "new.csv") {
    return "train --config=net.prototxt --save_dir=tuned --init_model=base/model.safetensors "
           "--train_data=" +
           data;
  }

  Tensor TensorOf(const std::string& run, const std::string& name) const {
    return Safetensors::Open(PathOf(run + "/model.safetensors")).tensors.at(name);
  }

  std::string WordsOf(const std::string& run, const std::string& layer) const {
    const Tensor tensor = TensorOf(run, layer + ".vocabulary");
    std::string words(tensor.data, tensor.bytes());
    std::ranges::replace(words, '\0', ' ');
    return words;
  }

  void ExpectOldRowsKept(const std::string& name) const {
    const std::vector<float> before = ValuesOf(TensorOf("base", name));
    std::vector<float> after = ValuesOf(TensorOf("tuned", name));
    EXPECT_GT(after.size(), before.size()) << name;
    after.resize(before.size());
    EXPECT_EQ(after, before) << name;
  }
};

TEST_F(FineTuningTest, NewWordsAndLabelsComeAfterTheOldOnes) {
  WriteConfig("");
  TrainBase();
  WriteConfig("learning_rate_scale: 0");
  const Outcome outcome = Succeed(Tune());
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("words.weight from 6 to 8 rows"),
                                 HasSubstr("logits.weight_v from 2 to 3 rows")));
  EXPECT_THAT(outcome.out, HasSubstr("accuracy 1.0000"));
  EXPECT_EQ(WordsOf("tuned", "text"), WordsOf("base", "text") + "rate today ");
  EXPECT_EQ(WordsOf("tuned", "topic"), "cards transfers rates ");
  ExpectOldRowsKept("words.weight");
}

TEST_F(FineTuningTest, ASetOfSeveralLabelsGrowsToo) {
  WriteConfig("", "label { multiple: true }", "sigmoid");
  TrainBase();
  Succeed(Tune() + " --num_passes=0");
  for (const char* name : {"logits.weight_v", "logits.weight_g", "logits.bias"})
    ExpectOldRowsKept(name);
}

TEST_F(FineTuningTest, AFrozenTableStaysAsItIsAndGetsNoNewWords) {
  WriteConfig("");
  TrainBase();
  WriteConfig("frozen: true");
  Succeed(Tune());
  EXPECT_EQ(ValuesOf(TensorOf("tuned", "words.weight")),
            ValuesOf(TensorOf("base", "words.weight")));
  EXPECT_EQ(WordsOf("tuned", "text"), WordsOf("base", "text"));
  EXPECT_EQ(WordsOf("tuned", "topic"), "cards transfers rates ");
}

TEST_F(FineTuningTest, AResumedRunKeepsWhatItHasGrown) {
  WriteConfig("");
  TrainBase();
  Succeed(Tune());
  const std::string whole = Read("tuned/model.safetensors");
  Succeed(Tune() + " --overwrite --num_passes=7");
  Succeed(Tune() + " --resume");
  EXPECT_TRUE(Read("tuned/model.safetensors") == whole);
}

TEST_F(FineTuningTest, ALanguageModelWithATiedTableLearnsNewCharacters) {
  Write("net.prototxt", R"(model {
    layer { name: "text" type: "data" data { tokens {} } }
    layer { name: "next" type: "data" data { shifted: "text" } }
    layer { name: "table" type: "lookup" input: "text" size: 4 }
    layer { name: "logits" type: "fc" input: "table" share: "table" }
    layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "next"] }
  } optimizer { learning_rate: 0 })");
  TrainBase();
  Succeed(Tune(Write("more.csv", "text\nzero\n")));
  EXPECT_EQ(WordsOf("tuned", "text"), WordsOf("base", "text") + "z ");
  for (const char* name : {"table.weight", "logits.bias"}) ExpectOldRowsKept(name);
}

TEST_F(FineTuningTest, PlainIdsGrowWithVocabSizeButNoOtherShapeMayChange) {
  const auto write = [&](int ids, int size) {
    Write("net.prototxt", fmt::format(R"(model {{
      layer {{ name: "id" type: "data" data {{ vocab_size: {} }} }}
      layer {{ name: "table" type: "lookup" input: "id" size: {} }}
      layer {{ name: "loss" type: "sampled_softmax" input: ["table", "id"] }} }})",
                                      ids, size));
  };
  Write("ids.csv", "id\n0\n1\n2\n");
  write(3, 2);
  TrainBase("ids.csv");
  write(5, 4);
  EXPECT_THAT(FailureOf(Tune("ids.csv")), HasSubstr("of shape [5, 4], got F32 of shape [3, 2]"));
  write(5, 2);
  EXPECT_THAT(Succeed(Tune("ids.csv --num_passes=0")).err,
              HasSubstr("initial values: loss.counts\n"));
  for (const char* name : {"table.weight", "loss.weight", "loss.bias"}) ExpectOldRowsKept(name);
}

}  // namespace
}  // namespace paddle_lite
