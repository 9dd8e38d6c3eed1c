// The commands that read a model: test and predict.

#include <algorithm>

#include "tests/tools/classifier_test.h"

namespace paddle_lite {
namespace {

using testing::HasSubstr;

class TrainedTest : public ClassifierTest {
 protected:
  TrainedTest() { Succeed(TrainInto(".")); }

  static std::string Predict(const std::string& flags = "") {
    return "predict --model=model.safetensors --input=data.safetensors " + flags;
  }
};

TEST_F(TrainedTest, TestCountsEachSampleOnceWhateverTheBatchSize) {
  WriteSamples("three.safetensors", 3);
  const auto test = [&](const std::string& size) {
    return ResultOf("test --model=model.safetensors --test_data=three.safetensors --batch_size=" +
                    size);
  };
  const nlohmann::json whole = test("3");
  for (const char* size : {"1", "2", "100"}) {
    const nlohmann::json result = test(size);
    EXPECT_EQ(result["samples"], 3);
    EXPECT_EQ(result["accuracy"], whole["accuracy"]);
    EXPECT_NEAR(result["loss"], whole["loss"], 1e-6);
  }
}

TEST_F(TrainedTest, TestTakesBareWeightsWithAConfig) {
  const Safetensors model = Safetensors::Open(PathOf("model.safetensors"));
  WriteSafetensors(PathOf("bare.safetensors"), {model.tensors.begin(), model.tensors.end()});
  EXPECT_EQ(
      ResultOf("test --test_data=data.safetensors --model=bare.safetensors --config=net.prototxt"),
      ResultOf("test --test_data=data.safetensors --model=model.safetensors"));
}

TEST_F(TrainedTest, PredictGivesTheSameValuesInEachFormat) {
  const std::string lines = Succeed(Predict()).out;
  EXPECT_EQ(std::ranges::count(lines, '\n'), 100);
  const auto first = nlohmann::json::parse(lines.substr(0, lines.find('\n')))
                         .at("chances")
                         .get<std::vector<float>>();

  EXPECT_EQ(ResultOf(Predict("--output=out.jsonl"))["samples"], 100);
  EXPECT_EQ(Read("out.jsonl"), lines);

  Succeed(Predict("--output=out.safetensors"));
  const Tensor tensor = Safetensors::Open(PathOf("out.safetensors")).tensors.at("chances");
  EXPECT_EQ(tensor.shape, (Shape{100, 2}));
  EXPECT_EQ(ValuesOf(tensor)[1], first.at(1));

  Succeed(Predict("--output=out.csv"));
  const std::string header = "chances_0,chances_1\n";
  ASSERT_THAT(Read("out.csv"), testing::StartsWith(header));
  EXPECT_EQ(std::stof(Read("out.csv").substr(header.size())), first.at(0));
}

TEST_F(TrainedTest, PredictNeedsNoLabelsAndGivesTheNamedLayers) {
  WriteSafetensors(PathOf("data.safetensors"), {{"x", FloatTensor({1, 2}, {1, -2})}});
  EXPECT_THAT(Succeed(Predict("--layers=x,draw")).out,
              testing::MatchesRegex(R"(\{"x":\[1,-2\],"draw":[01]\}.)"));
  EXPECT_THAT(FailureOf(Predict("--layers=logit")), HasSubstr("did you mean \"logits\"?"));
}

TEST_F(TrainedTest, ANewProcessRepeatsTheDrawsOfItsSeed) {
  const std::string draws = Succeed(Predict("--layers=draw --threads=1")).out;
  EXPECT_EQ(Succeed(Predict("--layers=draw --threads=2")).out, draws);
  EXPECT_NE(Succeed(Predict("--layers=draw --seed=2")).out, draws);
}

TEST_F(TrainedTest, PredictLeavesNoHalfWrittenOutput) {
  std::vector<float> x(80, 1);
  x.back() = NAN;  // In the third batch.
  WriteSafetensors(PathOf("data.safetensors"), {{"x", FloatTensor({40, 2}, x)}});
  const std::vector<std::string> files = List();
  EXPECT_THAT(FailureOf(Predict("--layers=draw --output=out.jsonl")),
              testing::AllOf(HasSubstr("data.safetensors: layer \"draw\" (sampling_id): row 7: "),
                             HasSubstr("starts at sample 32")));
  EXPECT_EQ(List(), files);
}

TEST_F(TrainedTest, PredictDoesNotReplaceWhatItReads) {
  for (const std::string file : {"model.safetensors", "./data.safetensors"}) {
    EXPECT_THAT(FailureOf(Predict("--output=" + file)), HasSubstr("--output would replace"));
  }
}

TEST_F(TrainedTest, AFullOutputIsAnError) {
  EXPECT_THAT(FailureOf(Predict(">/dev/full")), HasSubstr("cannot write"));
}

}  // namespace
}  // namespace paddle_lite
