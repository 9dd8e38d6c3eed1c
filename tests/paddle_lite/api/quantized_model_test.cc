// Models whose weights are saved in a narrow format.

#include <cmath>

#include "paddle_lite/model/model_state.h"
#include "paddle_lite/model/stored_weight.h"
#include "tests/paddle_lite/api/served_model.h"

namespace paddle_lite {
namespace {

// It has each kind of weight: a table, a tied table, products, a convolution and a recurrent one.
constexpr const char* kEveryKindOfWeight = R"(model {
  layer { name: "ids" type: "data" data { vocab_size: 70 sequence: true } }
  layer { name: "table" type: "lookup" input: "ids" size: 64 }
  layer { name: "tied" type: "lookup" input: "ids" size: 64 }
  layer { name: "sum" type: "add" input: ["table", "tied"] }
  layer { name: "attention" type: "attention" input: "sum" attention { heads: 2 } }
  layer { name: "gru" type: "gru" input: "attention" size: 64 }
  layer { name: "mean" type: "sequence_pool" input: "gru" }
  layer { name: "image" type: "reshape" input: "mean" reshape { shape: [16, 2, 2] } }
  layer { name: "conv" type: "conv" input: "image" size: 30 conv { kernel: 3 padding: 1 } }
  layer { name: "hidden" type: "fc" input: "conv" size: 64 activation: "tanh" }
  layer { name: "y" type: "fc" input: "hidden" size: 70 share: "tied" } })";

class QuantizedModelTest : public ServingTest {
 protected:
  static Model Untrained(const std::string& config) {
    const auto state = std::make_shared<ModelState>(Config::Parse(config).file(), RunOptions{1});
    state->weights.Initialize(state->graph, *state->backend, 1);
    return Model(state);
  }

  Model SavedAs(const Model& model, Precision precision, const std::string& name = "saved") const {
    model.Save(PathOf(name), precision);
    return Model::Load(PathOf(name), {.threads = 1});
  }

  // The outputs for sequences of these lengths. The ids of each are its length, and count up.
  static std::vector<float> Outputs(const Model& model, const std::vector<int32_t>& lengths,
                                    int threads = 1) {
    std::vector<int32_t> ids;
    for (const int32_t length : lengths) {
      for (int32_t i = 0; i < length; ++i) ids.push_back((length + i) % 70);
    }
    return CopyOf(Predictor(model, {.threads = threads}).Predict({{"ids", ids, lengths}}).floats);
  }
};

TEST_F(QuantizedModelTest, SmallWeightsSurviveEveryFormat) {
  using enum Precision;
  constexpr int64_t kRows = 64;
  constexpr int64_t kCols = 128;
  std::vector<float> x(8 * kCols);
  for (size_t i = 0; i < x.size(); ++i) x[i] = std::cos(static_cast<float>(i * i));
  for (const float size : {1e-4F, 1e-5F, 6e-6F, 1e-6F, 1e-12F}) {
    // Only the last row is small, and it is judged alone.
    std::vector<float> weight(kRows * kCols);
    for (int64_t i = 0; i < std::ssize(weight); ++i)
      weight[i] = std::sin(static_cast<float>(i * i)) * (i / kCols == kRows - 1 ? size : 1);
    const Model model = WithWeights(R"(layer { name: "x" type: "data" data { shape: 128 } }
        layer { name: "y" type: "fc" input: "x" size: 64 bias: false })",
                                    {{"y.weight", FloatTensor({kRows, kCols}, weight)}});
    const auto last_outputs = [&](const Model& each) {
      const Output output = Predictor(each).Predict(x);
      std::vector<float> last(output.samples);
      for (int64_t i = 0; i < output.samples; ++i) last[i] = output.FloatsOf(i).back() / size;
      return last;
    };
    for (const Precision precision : {kFloat16, kInt8, kInt4}) {
      EXPECT_LT(RelativeError(last_outputs(SavedAs(model, precision)), last_outputs(model)), 0.05)
          << size;
    }
  }
}

TEST_F(QuantizedModelTest, EachPrecisionIsCloseAndSmallerThanTheOneBefore) {
  using enum Precision;
  const Model model = Untrained(kEveryKindOfWeight);
  const std::vector<float> exact = Outputs(model, {3, 9});
  size_t bytes = SIZE_MAX;
  for (const auto& [precision, limit] :
       {std::pair{kFloat32, 0.}, {kBFloat16, 0.01}, {kInt8, 0.03}, {kInt4, 0.3}}) {
    const Model saved = SavedAs(model, precision);
    EXPECT_LE(RelativeError(Outputs(saved, {3, 9}), exact), limit);
    EXPECT_LT(Read("saved").size(), std::exchange(bytes, Read("saved").size()));
    // Widening changes no weight, but the activations are then not quantised.
    EXPECT_LT(RelativeError(Outputs(SavedAs(saved, kFloat32, "wide"), {3}), Outputs(saved, {3})),
              0.02);
  }
  const Safetensors file = Safetensors::Open(PathOf("saved"));
  EXPECT_EQ(file.metadata.at("paddle_lite.format_version"), "3");
  for (const char* name : {"table.weight", "conv.weight", "gru.weight_hh_l0", "hidden.weight"})
    EXPECT_EQ(file.tensors.at(name).type, ElementType::kU8) << name;
  EXPECT_EQ(file.tensors.at("hidden.weight_scales").shape, (Shape{64, 2}));
  EXPECT_EQ(file.tensors.at("tied.weight").type, ElementType::kI8);
  EXPECT_EQ(file.tensors.at("hidden.bias").type, ElementType::kF32);
}

TEST_F(QuantizedModelTest, TheHeadUnderASoftmaxKeepsEightBits) {
  SavedAs(Untrained(R"(model {
    layer { name: "x" type: "data" data { shape: 64 } }
    layer { name: "logits" type: "fc" input: "x" size: 64 }
    layer { name: "probabilities" type: "softmax" input: "logits" } })"),
          Precision::kInt4);
  EXPECT_EQ(Safetensors::Open(PathOf("saved")).tensors.at("logits.weight").type, ElementType::kI8);
}

// The long batch is run in several parts.
TEST_F(QuantizedModelTest, ASampleHasTheSameBitsInAnyBatchOnAnyThreads) {
  const Model model = Untrained(R"(model {
    layer { name: "ids" type: "data" data { vocab_size: 70 sequence: true } }
    layer { name: "table" type: "lookup" input: "ids" size: 64 }
    layer { name: "attention" type: "attention" input: "table" attention { heads: 2 } }
    layer { name: "up" type: "fc" input: "attention" size: 2048 activation: "gelu" }
    layer { name: "y" type: "fc" input: "up" size: 5 lora { rank: 2 } } })");
  for (const Precision precision : {Precision::kFloat32, Precision::kBFloat16, Precision::kInt4}) {
    const Model saved = SavedAs(model, precision);
    std::vector<float> alone;
    const std::vector<int32_t> lengths = {1, 90, 0, 150, 7, 60};
    for (const int32_t length : lengths)
      std::ranges::copy(Outputs(saved, {length}), std::back_inserter(alone));
    EXPECT_EQ(Outputs(saved, lengths), alone);
    EXPECT_EQ(Outputs(saved, lengths, /*threads=*/3), alone);
  }
}

TEST_F(QuantizedModelTest, LoraTrainsBesideAQuantizedWeightAndLeavesItAsItIs) {
  const std::string config = R"(model {
    layer { name: "word" type: "data" data { vocab_size: 70 } }
    layer { name: "label" type: "data" data { vocab_size: 2 } }
    layer { name: "table" type: "lookup" input: "word" size: 64 frozen: true }
    layer { name: "first" type: "fc" input: "table" size: 64 lora {} }
    layer { name: "second" type: "fc" input: "first" size: 64 frozen: true }
    layer { name: "logits" type: "fc" input: "second" frozen: true }
    layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "label"] } }
    optimizer { learning_rate: 0.02 } num_passes: 30 early_stopping {} test_data { path: "rows.csv" })";
  SavedAs(Untrained(config), Precision::kInt4, "base");
  const std::string rows = Write("rows.csv", "word,label\n1,0\n2,1\n3,1\n4,0\n");
  const TrainResult result =
      Train(Config::Parse(config, PathOf("net.prototxt")),
            {.train_data = rows, .init_model = PathOf("base"), .save_dir = PathOf("run")},
            {.threads = 1});
  EXPECT_LT(result.evaluation.loss, 0.05);
  EXPECT_EQ(Model::Load(PathOf("run/model.safetensors")).Test(rows).loss, result.evaluation.loss);
  const Tensor before = Safetensors::Open(PathOf("base")).tensors.at("first.weight");
  const Tensor after =
      Safetensors::Open(PathOf("run/model.safetensors")).tensors.at("first.weight");
  EXPECT_EQ(after.type, ElementType::kU8);
  EXPECT_EQ(std::string_view(after.data, after.bytes()),
            std::string_view(before.data, before.bytes()));
}

TEST_F(QuantizedModelTest, ScalesOfAnotherShapeAreRefused) {
  const std::string zeros(256, '\0');
  const NamedTensors tensors = {{"y.weight", {ElementType::kI8, {2, 128}, zeros.data()}},
                                {"y.weight_scales", {ElementType::kF16, {2, 1}, zeros.data()}}};
  EXPECT_THAT(
      ErrorOf([&] {
        WithWeights(R"(layer { name: "x" type: "data" data { shape: 100 } }
                               layer { name: "y" type: "fc" input: "x" size: 2 bias: false })",
                    tensors);
      }),
      testing::HasSubstr("with F16 scales of shape [2, 2]; got [2, 128], with F16 scales of "
                         "shape [2, 1]"));
}

}  // namespace
}  // namespace paddle_lite
