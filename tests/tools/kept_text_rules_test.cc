// A saved model goes on using the version of the word rules that it was trained with.

#include "tests/support/tensors.h"
#include "tests/support/trainer_test.h"

namespace paddle_lite {
namespace {

class KeptTextRulesTest : public TrainerTest {
 protected:
  KeptTextRulesTest() {
    std::filesystem::copy(PADDLE_LITE_SOURCE_DIR "/tests/kept/version_1_text", path());
  }

  void ExpectLossOfKeptModel(const std::string& model) const {
    constexpr double kLossWhenSaved = 0.24966558;
    EXPECT_NEAR(ResultOf("test --test_data=data.csv --model=" + model)["loss"], kLossWhenSaved,
                1e-5);
  }
};

TEST_F(KeptTextRulesTest, TheModelCutsTextAndNamesTagsAsItWasTrainedTo) {
  ExpectLossOfKeptModel("model.safetensors");
  EXPECT_THAT(Succeed("predict --model=model.safetensors --input=data.csv").out,
              testing::HasSubstr(R"("label":"baking,")"));
}

TEST_F(KeptTextRulesTest, ResumingAndFineTuningKeepTheRules) {
  const std::string checkpoint = "checkpoint-000000004.safetensors";
  Write("resumed/" + checkpoint, Read(checkpoint));
  EXPECT_THAT(Succeed("train --config=net.prototxt --save_dir=resumed --resume").err,
              testing::HasSubstr("after step 4 of 8"));
  ExpectLossOfKeptModel("resumed/model.safetensors");
  Succeed(
      "train --config=net.prototxt --save_dir=tuned --init_model=model.safetensors "
      "--num_passes=0");
  ExpectLossOfKeptModel("tuned/model.safetensors");
}

TEST_F(KeptTextRulesTest, TheModelOfVersion2GivesItsLoss) {
  std::filesystem::copy(PADDLE_LITE_SOURCE_DIR "/tests/kept/version_2", PathOf("2"));
  EXPECT_NEAR(ResultOf("test --test_data=2/data.csv --model=2/model.safetensors")["loss"],
              0.2320629, 1e-5);
}

TEST_F(KeptTextRulesTest, ANewModelKeepsTheNewRules) {
  Shell("sed -i 's/multiple: true/& separator: \",\"/' net.prototxt");
  const auto trained = ResultOf("train --config=net.prototxt --save_dir=new");
  EXPECT_EQ(ResultOf("test --test_data=data.csv --model=new/model.safetensors")["loss"],
            trained["loss"]);
  const Safetensors saved = Safetensors::Open(PathOf("new/model.safetensors"));
  EXPECT_EQ(saved.metadata.at("paddle_lite.format_version"), "4");
  EXPECT_THAT(Succeed("train --config=net.prototxt --save_dir=tuned --num_passes=0 "
                      "--init_model=new/model.safetensors")
                  .err,
              testing::ContainsRegex(": loaded: [^\n]*hashed.word_rules"));
  for (const std::string layer : {"text", "hashed", "tokens", "tags"})
    EXPECT_THAT(ValuesOf(saved.tensors.at(layer + ".word_rules")), testing::ElementsAre(2));
}

}  // namespace
}  // namespace paddle_lite
