// Where a loaded model's weights lie, and in what precision.

#include "paddle_lite/model/model_state.h"
#include "paddle_lite/model/weight_loading.h"
#include "tests/paddle_lite/api/served_model.h"

namespace paddle_lite {
namespace {

class ServedWeightsTest : public ServingTest {
 protected:
  static std::string TableOf(int64_t rows, const std::string& more = "") {
    return R"(layer { name: "row" type: "lookup" input: "id" size: 2 }
              layer { name: "id" type: "data" data { vocab_size: )" +
           std::to_string(rows) + "}}" + more;
  }

  Model SavedAndLoaded(const Model& model, Precision precision) const {
    model.Save(PathOf("saved.safetensors"), precision);
    return Model::Load(PathOf("saved.safetensors"));
  }

  static std::vector<float> Predicted(const Model& model, const Inputs& inputs) {
    return CopyOf(Predictor(model).Predict(inputs).floats);
  }
};

TEST_F(ServedWeightsTest, BytesAreCheckedAndThenNotNeeded) {
  const Model trained = TextClassifier();
  trained.Save(PathOf("saved.safetensors"));
  std::string bytes = Read("saved.safetensors");
  const Model model = Model::FromBytes(std::as_bytes(std::span(bytes)));
  std::fill(bytes.end() - 100, bytes.end(), 'x');
  EXPECT_EQ(Predicted(model, "lost card"), Predicted(trained, "lost card"));
  EXPECT_THAT(ErrorOf([&] { Model::FromBytes(std::as_bytes(std::span(bytes))); }),
              testing::StartsWith("the model's bytes: the file is damaged"));
  EXPECT_THAT(ErrorOf([] { Model::FromBytes({}); }), testing::HasSubstr("it has 0 bytes"));
}

TEST_F(ServedWeightsTest, AFloat16TableIsServedAsFloat16) {
  const Model trained = TextClassifier();
  const Model narrow = SavedAndLoaded(trained, Precision::kFloat16);
  const Safetensors file = Safetensors::Open(PathOf("saved.safetensors"));
  EXPECT_EQ(file.tensors.at("logits.weight").type, ElementType::kF16);
  EXPECT_EQ(FormatOf(narrow.state().weights[0]), WeightFormat::kFloat16);
  const std::vector<float> logits = Predicted(narrow, "lost card");
  EXPECT_LT(RelativeError(logits, Predicted(trained, "lost card")), 2e-3);
  EXPECT_EQ(Predicted(SavedAndLoaded(narrow, Precision::kFloat32), "lost card"), logits);
}

TEST_F(ServedWeightsTest, ATableThatAnFcSharesIsPackedForBoth) {
  const Model model = SavedAndLoaded(
      WithWeights(
          TableOf(
              2, R"(layer { name: "y" type: "fc" input: "row" size: 2 bias: false share: "row" })"),
          {{"row.weight", FloatTensor({2, 2}, {1, 2, 3, 4})}}),
      Precision::kFloat16);
  EXPECT_EQ(model.state().weights[0].packing().panel_rows, kPanelRows);
  EXPECT_THAT(Predicted(model, 0), testing::ElementsAre(5, 11));
}

TEST_F(ServedWeightsTest, AWeightPastFloat16IsRefused) {
  const Model model = WithWeights(TableOf(1), {{"row.weight", FloatTensor({1, 2}, {1, 70000})}});
  EXPECT_THAT(ErrorOf([&] { SavedAndLoaded(model, Precision::kFloat16); }),
              testing::EndsWith(R"("row.weight" holds 70000, and the largest float16 is 65504)"));
  EXPECT_THAT(List(), testing::ElementsAre("weights.safetensors"));
}

TEST_F(ServedWeightsTest, BareWeightsLoadFromF16AndBf16) {
  using Bits = std::array<uint16_t, 2>;
  for (const auto& [type, bits] : {std::pair(ElementType::kF16, Bits{0x3e00, 0xc000}),
                                   std::pair(ElementType::kBF16, Bits{0x3fc0, 0xc000})}) {
    const Tensor table{type, {1, 2}, reinterpret_cast<const char*>(bits.data())};
    EXPECT_THAT(Predicted(WithWeights(TableOf(1), {{"row.weight", table}}), 0),
                testing::ElementsAre(1.5, -2));
  }
}

}  // namespace
}  // namespace paddle_lite
