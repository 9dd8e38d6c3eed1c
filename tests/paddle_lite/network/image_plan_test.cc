// How networks of image layers are checked and planned.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "math/cpu/cpu_backend.h"
#include "paddle_lite/training/step_runner.h"
#include "tests/math/error_of.h"
#include "tests/support/test_network.h"

namespace paddle_lite {
namespace {

class ImagePlanTest : public testing::Test {
 protected:
  static constexpr const char* kImages =
      "layer { name: 'x' type: 'data' data { shape: [4, 5, 6] } }";
  static constexpr const char* kBlock = R"(
      layer { name: "conv" type: "conv" input: "x" size: 4 conv { kernel: 3 padding: 1 } }
      layer { name: "norm" type: "batch_norm" input: "conv" activation: "relu" dropout: 0.5 }
      layer { name: "sum" type: "add" input: ["norm", "norm"] activation: "relu" }
      layer { name: "pool" type: "pool" input: "sum" pool { kernel: 2 } }
      layer { name: "y" type: "fc" input: "pool" size: 2 })";

  std::string FaultIn(const std::string& layer) {
    return ErrorOf([&] {
      TestNetwork(kImages + ("layer { name: 'y' input: 'x' " + layer + " }"), *backend_);
    });
  }

  std::unique_ptr<Backend> backend_ = MakeCpuBackend(1);
  TestNetwork net_{std::string(kImages) + kBlock, *backend_};
};

TEST_F(ImagePlanTest, ValuesAreReorderedOnlyWhereImageLayersBeginAndEnd) {
  const Graph& graph = net_.graph();
  const Plan plan(graph, {.targets = {graph.Find("y")}, .training = true, .backward = true});
  std::vector<std::pair<std::string, int>> found;
  for (const int index : plan.forward) {
    for (const Reordering& each : plan.nodes[index].reorderings)
      found.emplace_back(graph.node(index).name(), each.slot);
  }
  EXPECT_THAT(found, testing::ElementsAre(testing::Pair("conv", 0),
                                          testing::Pair("pool", Reordering::kOutput)));
}

TEST_F(ImagePlanTest, BatchNormIsFoldedOnlyIfNothingElseWantsItsInput) {
  const Graph& graph = net_.graph();
  const int conv = graph.Find("conv");
  const auto folds = [&](const Goal& goal) { return Plan(graph, goal).nodes[conv + 1].folded; };
  EXPECT_TRUE(folds({{graph.Find("y")}}));
  EXPECT_FALSE(folds({{graph.Find("y"), conv}}));
  EXPECT_FALSE(folds({.targets = {graph.Find("y")}, .training = true}));
}

TEST_F(ImagePlanTest, ABatchOfOneValueLeavesTheRunningStatistics) {
  const TestNetwork net(R"(model {
      layer { name: "x" type: "data" data { shape: 1 } }
      layer { name: "norm" type: "batch_norm" input: "x" }
      layer { name: "loss" type: "square_error" input: ["norm", "x"] } }
      optimizer { type: "sgd" })",
                        *backend_);
  StepRunner step_runner(net.network());
  step_runner.Step(net.MakeBatch({{"x", {.floats = {3}}}}), 0.25);
  EXPECT_EQ(net.Parameters(), NamedFloats({{"norm.weight", {1}},
                                           {"norm.bias", {1.5F}},
                                           {"norm.running_mean", {0}},
                                           {"norm.running_var", {1}}}));
}

TEST_F(ImagePlanTest, FaultsInOptionsAreExplained) {
  const std::string conv = "type: 'conv' size: 6 ";
  for (const auto& [layer, message] : std::map<std::string, std::string>{
           {conv, "expected a kernel, such as `conv { kernel: 3 }`"},
           {conv + "conv { kernel: [1, 2, 3] }",
            "expected one number, or [height, width], got 3 numbers"},
           {conv + "conv { kernel: 3 stride: 0 }", "stride should be at least 1, got 0"},
           {conv + "conv { kernel: 3 dilation: 3 }",
            "the kernel spans 7 x 7 pixels, but there are only 5 x 6 with the padding"},
           {conv + "conv { kernel: 1 groups: 3 }",
            "groups should be a divisor of the input's 4 channels, got 3"},
           {conv + "conv { kernel: 1 depthwise: true }",
            "size should be a multiple of the 4 groups, got 6"},
           {"type: 'pool' pool { kernel: 3 padding: 2 }",
            "padding should be at most half of the kernel's 3, got 2"},
           {"type: 'pool' pool { kernel: 3 global: true }", "a global pool takes no kernel"},
           {"type: 'batch_norm' batch_norm { momentum: 2 }", "momentum should be 0 to 1, got 2"}}) {
    EXPECT_THAT(FaultIn(layer), testing::HasSubstr(message));
  }
  EXPECT_THAT(ErrorOf([&] {
                TestNetwork(
                    "layer { name: 'x' type: 'data' data { shape: [5, 6] } }"
                    "layer { name: 'y' type: 'pool' input: 'x' pool { kernel: 2 } }",
                    *backend_);
              }),
              testing::HasSubstr("\"x\" is [5, 6]; for a single channel, write [1, 5, 6]"));
}

}  // namespace
}  // namespace paddle_lite
