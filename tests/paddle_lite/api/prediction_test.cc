#include <gmock/gmock.h>

#include <sstream>

#include "paddle_lite/paddle_lite.h"
#include "tests/math/error_of.h"
#include "tests/support/temp_folder.h"
#include "tests/support/tensors.h"

namespace paddle_lite {
namespace {

class PredictionTest : public testing::Test, protected TempFolder {
 protected:
  Model WithoutWeights(const std::string& layers) const {
    WriteSafetensors(PathOf("none.safetensors"), {});
    return Model::Load(Config::Parse("model {" + layers + "}"), PathOf("none.safetensors"));
  }

  static std::string Predict(Model& model, const std::string& input) {
    std::ostringstream output;
    model.Predict({input}, output);
    return output.str();
  }
};

TEST_F(PredictionTest, EachCallDrawsAnewAndANewModelRepeatsThem) {
  const std::string layers = R"(layer { name: "w" type: "data" data { shape: [40, 2] } }
                                layer { name: "id" type: "sampling_id" input: "w" })";
  const std::string input = PathOf("w.safetensors");
  WriteSafetensors(input, {{"w", FloatTensor({1, 80}, std::vector<float>(80, 1))}});
  Model model = WithoutWeights(layers);
  const std::vector draws = {Predict(model, input), Predict(model, input)};
  EXPECT_NE(draws[0], draws[1]);
  Model again = WithoutWeights(layers);
  EXPECT_EQ((std::vector{Predict(again, input), Predict(again, input)}), draws);
}

TEST_F(PredictionTest, SequencesOfUnequalLengthAreFoundWhereTheyStandInTheirFile) {
  Model model = WithoutWeights(R"(layer { name: "a" type: "data" data { shape: 1 sequence: true } }
                                  layer { name: "b" type: "data" data { shape: 1 sequence: true } }
                                  layer { name: "sum" type: "add" input: ["a", "b"] })");
  const std::string fault =
      R"(layer "sum" (add): expected sequences of one length, but "a" has 2 steps and "b" has 1)";
  EXPECT_THAT(ErrorOf([&] { Predict(model, Write("t.csv", "a,b\n1,1\n1 2,1\n")); }),
              testing::EndsWith("t.csv:3: " + fault));
  WriteSafetensors(PathOf("t.safetensors"), {{"a", FloatTensor({3}, {1, 1, 2})},
                                             {"a.lengths", IdTensor({2}, {1, 2})},
                                             {"b", FloatTensor({2}, {1, 1})},
                                             {"b.lengths", IdTensor({2}, {1, 1})}});
  EXPECT_THAT(ErrorOf([&] { Predict(model, PathOf("t.safetensors")); }),
              testing::EndsWith("t.safetensors: sample 1: " + fault));
}

TEST_F(PredictionTest, BareWeightsNeedNotHaveTheCountsOfALoss) {
  Model model = WithoutWeights(R"(layer { name: "x" type: "data" data { shape: 1 } }
                                  layer { name: "id" type: "data" data { vocab_size: 2 } }
                                  layer { name: "loss" type: "in_batch_softmax" input: ["x", "x", "id"] })");
  EXPECT_EQ(Predict(model, Write("t.csv", "x\n2\n")), "{\"x\":[2]}\n");
}

}  // namespace
}  // namespace paddle_lite
