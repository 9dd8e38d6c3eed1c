// Edge cases of the layers' values, each run through a config.

#include <algorithm>
#include <cmath>
#include <set>

#include "paddle_lite/training/step_runner.h"
#include "tests/layers/cases/layer_test.h"
#include "tests/support/temp_folder.h"

namespace paddle_lite {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;

using Floats = std::vector<float>;

auto AreAbout(const Floats& expected) {
  return testing::Pointwise(testing::FloatNear(1e-6F), expected);
}

auto AreFinite() {
  return Each(testing::Truly([](float value) { return std::isfinite(value); }));
}

// A layer "y" that reads a data layer "x".
std::string OneLayer(const std::string& data, const std::string& layer) {
  return R"(layer { name: "x" type: "data" data { )" + data + R"( } }
            layer { name: "y" input: "x" )" +
         layer + " }\n";
}

// The same, with a loss between "y" and a data layer "target".
std::string OneTrainedLayer(const std::string& data, const std::string& layer,
                            const std::string& optimizer) {
  return "model {" + OneLayer(data, layer) + R"(
    layer { name: "target" type: "data" data { shape: 1 } }
    layer { name: "loss" type: "square_error" input: ["y", "target"] }
  } optimizer { )" +
         optimizer + " }";
}

Batch BatchOf(const TestNetwork& net, const Column& x) { return net.MakeBatch({{"x", x}}); }

Batch BatchWithZeroTargets(const TestNetwork& net, const Column& x, int samples) {
  return net.MakeBatch({{"x", x}, {"target", {Floats(samples, 0)}}});
}

Column PredictY(const TestNetwork& net, const Column& x, int64_t step = 0) {
  return net.Predict("y", BatchOf(net, x), step);
}

TEST_P(LayerTest, RowL2NormOfZerosIsZerosWithNoGradient) {
  const TestNetwork net(OneLayer("shape: 2", "type: 'row_l2_norm'"), backend());
  const auto got = net.Differentiate(BatchOf(net, {{0, 0, 3, 4}}), {{"y", {1, 2, 1, 0}}});
  EXPECT_THAT(got.outputs.at("y"), AreAbout({0, 0, 0.6, 0.8}));
  EXPECT_THAT(got.gradients.at("x"), AreAbout({0, 0, 0.128, -0.096}));
}

TEST_P(LayerTest, RowL2NormNeitherOverflowsNorUnderflows) {
  const TestNetwork net(OneLayer("shape: 2", "type: 'row_l2_norm'"), backend());
  const auto got = net.Differentiate(BatchOf(net, {{1e30, 1e30, 1e-30, -1e-30}}));
  EXPECT_THAT(got.outputs.at("y"), AreAbout({0.70710677, 0.70710677, 0.70710677, -0.70710677}));
  EXPECT_THAT(got.gradients.at("x"), AreFinite());
}

TEST_P(LayerTest, L2NormalizeBoundsTheSquaredNormByDefault) {
  const TestNetwork net(OneLayer("shape: 2", "type: 'l2_normalize'"), backend());
  EXPECT_THAT(PredictY(net, {{3e-7, 4e-7}}).floats, AreAbout({0.3, 0.4}));
}

TEST_P(LayerTest, L2NormalizeCountsTheBatchAsAxisZero) {
  const auto along = [&](const std::string& axis) {
    const TestNetwork net(
        OneLayer("shape: 2", "type: 'l2_normalize' l2_normalize { axis: " + axis + " }"),
        backend());
    return PredictY(net, {{3, -4}}).floats;
  };
  EXPECT_THAT(along("1"), AreAbout({0.6, -0.8}));
  EXPECT_THAT(along("0"), AreAbout({1, -1}));
  EXPECT_THAT(ErrorOf([&] { along("2"); }),
              HasSubstr("layer \"y\" (l2_normalize): axis should be -2 to 1"));
}

TEST_P(LayerTest, WeightNormOfZerosIsFinite) {
  for (const std::string scope : {"ROW", "TENSOR"}) {
    TestNetwork net(
        OneLayer("shape: 2", "type: 'weight_norm' size: 2 weight_norm { scope: " + scope + " }"),
        backend());
    net.SetParameter("y.weight_v", {0, 0, 0, 0});
    const auto got = net.Differentiate(BatchOf(net, {{1, 2}}));
    EXPECT_EQ(got.outputs.at("y"), net.Parameters().at("y.bias"));
    EXPECT_THAT(got.gradients,
                AllOf(testing::SizeIs(4), Each(testing::Pair(testing::_, AreFinite()))));
  }
}

TEST_P(LayerTest, WeightNormStartsWithItsGainAtTheNorm) {
  const TestNetwork net(OneLayer("shape: 2", "type: 'weight_norm' size: 2"), backend());
  const Floats v = net.Parameters().at("y.weight_v");
  EXPECT_THAT(net.Parameters().at("y.weight_g"),
              AreAbout({std::hypot(v[0], v[1]), std::hypot(v[2], v[3])}));
}

TEST_P(LayerTest, WeightNormTakesTheSameStepAfterSavingAndLoading) {
  const std::string config =
      OneTrainedLayer("shape: 2", "type: 'weight_norm' size: 1", "type: 'sgd'");
  const TestNetwork kept(config, backend());
  const Batch batch = BatchWithZeroTargets(kept, {{1, 2, -3, 4}}, 2);
  StepRunner step_runner(kept.network());
  step_runner.Step(batch, 0.1);
  const TempFolder folder;
  kept.Save(folder.PathOf("model.safetensors"));
  step_runner.Step(batch, 0.1);

  TestNetwork loaded(config, backend(), /*seed=*/2);
  loaded.Load(folder.PathOf("model.safetensors"));
  StepRunner resumed(loaded.network());
  resumed.Step(batch, 0.1);
  EXPECT_EQ(loaded.Parameters(), kept.Parameters());
}

std::vector<int32_t> DrawIds(Backend& backend, const Floats& weights, int rows,
                             const std::string& options = "", uint64_t seed = 1, int64_t step = 0) {
  const TestNetwork net(OneLayer(fmt::format("shape: {}", weights.size()),
                                 "type: 'sampling_id' sampling_id { " + options + " }"),
                        backend, seed);
  Column x;
  while (rows-- > 0) x.floats.insert(x.floats.end(), weights.begin(), weights.end());
  return PredictY(net, x, step).ids;
}

TEST_P(LayerTest, SamplingFollowsTheWeightsAndNeverDrawsAZero) {
  const std::vector<int32_t> ids = DrawIds(backend(), {0.2, 0.2, 0}, 2000);
  EXPECT_THAT(ids, Each(testing::AnyOf(0, 1)));
  EXPECT_NEAR(std::ranges::count(ids, 0), 1000, 90);  // Four standard deviations.
  EXPECT_THAT(DrawIds(backend(), {0, 0.5, 0.5, 0}, 200), Each(testing::AnyOf(1, 2)));
}

TEST_P(LayerTest, SamplingTakesItsOptionsFromTheConfig) {
  const auto drawn = [&](const std::string& options) {
    const std::vector<int32_t> ids = DrawIds(backend(), {1, 4, 2, 3}, 200, options);
    return std::set(ids.begin(), ids.end());
  };
  EXPECT_THAT(drawn("temperature: 0"), ElementsAre(1));
  EXPECT_THAT(drawn("top_k: 3"), ElementsAre(1, 2, 3));
  EXPECT_THAT(drawn("top_p: 0.6"), ElementsAre(1, 3));
  EXPECT_THAT(drawn("top_k: 2 top_p: 0.5"), ElementsAre(1));
}

TEST_P(LayerTest, SamplingDependsOnlyOnSeedAndStep) {
  const auto draw = [&](uint64_t seed, int64_t step) {
    return DrawIds(backend(), {1, 1, 1}, 40, "", seed, step);
  };
  EXPECT_EQ(draw(1, 0), draw(1, 0));
  EXPECT_NE(draw(1, 0), draw(1, 1));
  EXPECT_NE(draw(1, 0), draw(2, 0));
}

TEST_P(LayerTest, SamplingNamesTheLayerAndRowOfBadWeights) {
  const TestNetwork net(OneLayer("shape: 2", "type: 'sampling_id'"), backend());
  for (const float bad : {NAN, INFINITY, -1.0F, 0.0F}) {
    EXPECT_THAT(ErrorOf([&] { PredictY(net, {{1, 1, bad, 0}}); }),
                testing::StartsWith("layer \"y\" (sampling_id): row 1: "));
  }
}

TEST_P(LayerTest, AnIdOutsideItsRangeNamesLayerSampleIdAndRange) {
  const TestNetwork net(
      OneLayer("vocab_size: 10 first_id: 1 sequence: true", "type: 'lookup' size: 2"), backend());
  for (const int32_t id : {0, 11}) {
    EXPECT_EQ(ErrorOf([&] { PredictY(net, {.ids = {1, 10, id}, .offsets = {0, 2, 2, 3}}); }),
              fmt::format("layer \"x\" (data): sample 2: id {} is outside the range 1 to 10", id));
  }
}

TEST_P(LayerTest, ARepeatedIdAddsItsGradients) {
  const TestNetwork net(OneLayer("vocab_size: 2", "type: 'lookup' size: 1"), backend());
  const auto got = net.Differentiate(BatchOf(net, {.ids = {0, 0}}), {{"y", {1, 2}}});
  EXPECT_THAT(got.gradients.at("y.weight"), ElementsAre(3, 0));
}

// Adagrad's first step is the learning rate, whatever the gradient, and a second would add to it.
TEST_P(LayerTest, ARepeatedIdTakesOneStepAndAnUnusedOneNone) {
  TestNetwork net(OneTrainedLayer("vocab_size: 2", "type: 'lookup' size: 1",
                                  "type: 'adagrad' weight_decay: 0.5"),
                  backend());
  net.SetParameter("y.weight", {1, 2});
  StepRunner step_runner(net.network());
  step_runner.Step(BatchWithZeroTargets(net, {.ids = {0, 0}}, 2), 0.25);
  EXPECT_THAT(net.Parameters().at("y.weight"), AreAbout({0.75, 2}));
}

TEST_P(LayerTest, IdsNeverPassThroughAFloat) {
  TestNetwork net(OneLayer("vocab_size: 3 first_id: 16777216", "type: 'lookup' size: 1"),
                  backend());
  net.SetParameter("y.weight", {5, 6, 7});
  EXPECT_THAT(PredictY(net, {.ids = {16'777'217}}).floats, ElementsAre(6));
}

TEST_P(LayerTest, ThePaddingRowNeverChangesAndIsLeftOutOfAMean) {
  for (const std::string lazy : {"true", "false"}) {
    TestNetwork net(
        OneTrainedLayer(
            "vocab_size: 2 first_id: 1 shape: 3",
            "type: 'lookup' size: 1 lookup { pool: MEAN padding_id: 1 lazy: " + lazy + " }",
            "type: 'sgd' weight_decay: 0.5"),
        backend());
    EXPECT_EQ(net.Parameters().at("y.weight")[0], 0);
    net.SetParameter("y.weight", {7, 2});
    const Batch batch = BatchWithZeroTargets(net, {.ids = {1, 2, 1}}, 1);
    EXPECT_THAT(net.Predict("y", batch).floats, ElementsAre(2));
    StepRunner step_runner(net.network());
    step_runner.Step(batch, 0.25);
    EXPECT_THAT(net.Parameters().at("y.weight"), ElementsAre(7, 0.75));
  }
}

TEST_P(LayerTest, PoolingABatchOfEmptySequencesGivesZeros) {
  for (const std::string pool : {"SUM", "MEAN", "MAX"}) {
    const TestNetwork net(OneLayer("vocab_size: 2 sequence: true",
                                   "type: 'lookup' size: 2 lookup { pool: " + pool + " }"),
                          backend());
    const auto got = net.Differentiate(BatchOf(net, {.offsets = {0, 0, 0}}));
    EXPECT_THAT(got.outputs.at("y"), ElementsAre(0, 0, 0, 0)) << pool;
    EXPECT_THAT(got.gradients.at("y.weight"), ElementsAre(0, 0, 0, 0)) << pool;
  }
}

TEST_P(LayerTest, ASharedTableHasOneCopyOneGradientAndOneUpdate) {
  TestNetwork net(R"(model {
    layer { name: "x" type: "data" data { vocab_size: 2 } }
    layer { name: "a" type: "lookup" input: "x" size: 1 }
    layer { name: "b" type: "lookup" input: "x" size: 1 share: "a" }
    layer { name: "y" type: "add" input: ["a", "b"] }
    layer { name: "target" type: "data" data { shape: 1 } }
    layer { name: "loss" type: "square_error" input: ["y", "target"] }
  } optimizer { type: "adagrad" })",
                  backend());
  net.SetParameter("a.weight", {2, 1});
  const Batch batch = BatchWithZeroTargets(net, {.ids = {1}}, 1);
  EXPECT_THAT(net.Differentiate(batch).gradients.at("a.weight"), ElementsAre(0, 8));
  StepRunner step_runner(net.network());
  step_runner.Step(batch, 0.25);
  EXPECT_THAT(net.Parameters(), ElementsAre(testing::Pair("a.weight", AreAbout({2, 0.75}))));
}

TEST_P(LayerTest, ALayerThatFeedsTwoGetsBothGradients) {
  const TestNetwork net(OneLayer("shape: 1", "type: 'relu'") + R"(
    layer { name: "a" type: "relu" input: "y" }
    layer { name: "b" type: "multiply" input: ["y", "y"] })",
                        backend());
  const auto got = net.Differentiate(BatchOf(net, {{3}}), {{"a", {1}}, {"b", {10}}});
  EXPECT_THAT(got.gradients.at("x"), ElementsAre(61));
}

TEST_P(LayerTest, HugeLogitsGiveTheRightLoss) {
  const TestNetwork net(OneLayer("shape: 2", "type: 'softmax_cross_entropy' input: 'label'") +
                            "layer { name: 'label' type: 'data' data { vocab_size: 2 } }",
                        backend());
  const auto got = net.Differentiate(
      net.MakeBatch({{"x", {{1000, -1000, 1000, -1000}}}, {"label", {.ids = {0, 1}}}}));
  EXPECT_THAT(got.outputs.at("y"), ElementsAre(1000));
  EXPECT_THAT(got.gradients.at("x"), AreAbout({0, 0, 0.5, -0.5}));
}

TEST_P(LayerTest, SigmoidAndTanhSaturate) {
  for (const auto& [type, low] : {std::pair("sigmoid", 0.0F), std::pair("tanh", -1.0F)}) {
    const TestNetwork net(OneLayer("shape: 2", fmt::format("type: '{}'", type)), backend());
    const auto got = net.Differentiate(BatchOf(net, {{-200, 200}}));
    EXPECT_THAT(got.outputs.at("y"), AreAbout({low, 1}));
    EXPECT_THAT(got.gradients.at("x"), AreAbout({0, 0}));
  }
}

TEST_P(LayerTest, NanStaysNan) {
  for (const char* layer :
       {"type: 'relu'", "type: 'softmax'", "type: 'fc' size: 1 activation: 'relu'"}) {
    const TestNetwork net(OneLayer("shape: 2", layer), backend());
    EXPECT_THAT(PredictY(net, {{NAN, 1}}).floats[0], IsNan()) << layer;
  }
  TestNetwork net(OneLayer("vocab_size: 2 shape: 2", "type: 'lookup' size: 1 lookup { pool: MAX }"),
                  backend());
  net.SetParameter("y.weight", {NAN, 1});
  EXPECT_THAT(PredictY(net, {.ids = {0, 1, 1, 0}}).floats, ElementsAre(IsNan(), IsNan()));
}

TEST_P(LayerTest, DropoutFollowsTheActivationAndActsOnlyInTraining) {
  const TestNetwork net(
      OneLayer("shape: 1000", "type: 'add' input: 'x' activation: 'relu' dropout: 0.75"),
      backend());
  const Batch batch = BatchOf(net, {Floats(1000, 1)});
  EXPECT_THAT(net.Predict("y", batch).floats, Each(2));
  const Floats trained = net.Differentiate(batch).outputs.at("y");
  EXPECT_THAT(trained, Each(testing::AnyOf(0, 8)));
  EXPECT_NEAR(std::ranges::count(trained, 0), 750, 55);  // Four standard deviations.
}

INSTANTIATE_TEST_SUITE_P(, LayerTest, testing::ValuesIn(BackendsUnderTest()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace paddle_lite
