#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>

#include "math/cpu/cpu_backend.h"
#include "paddle_lite/network/gradient_check.h"
#include "paddle_lite/network/random_batch.h"
#include "paddle_lite/paddle_lite.h"
#include "tests/math/error_of.h"
#include "tests/support/test_network.h"

namespace paddle_lite {
namespace {

class GraphTest : public testing::Test {
 protected:
  TestNetwork Make(const std::string& config) const { return {config, *backend}; }

  static std::vector<std::string> NamesOf(const Graph& graph, const std::vector<int>& nodes) {
    std::vector<std::string> names(nodes.size());
    std::ranges::transform(nodes, names.begin(), [&](int node) { return graph.node(node).name(); });
    return names;
  }

  static std::string Chain(int length) {
    std::string layers = "layer { name: 'h0' type: 'data' data { shape: 16 } }\n";
    for (int i = length; i > 0; --i) {
      layers += fmt::format("layer {{ name: 'h{}' type: 'tanh' input: 'h{}' }}\n", i, i - 1);
    }
    return layers;
  }

  std::unique_ptr<Backend> backend = MakeCpuBackend(1);
};

TEST_F(GraphTest, LayersMayComeInAnyOrder) {
  std::array layers = {"layer { name: 'x' type: 'data' data { shape: 3 } }",
                       "layer { name: 'a' type: 'fc' input: 'x' size: 3 activation: 'tanh' }",
                       "layer { name: 'b' type: 'fc' input: 'x' size: 3 }",
                       "layer { name: 'c' type: 'fc' input: 'b' size: 3 share: 'a' }",
                       "layer { name: 'loss' type: 'square_error' input: ['a', 'c'] }"};
  const auto run = [&] {
    const TestNetwork net = Make(fmt::format("{}", fmt::join(layers, "\n")));
    return net.Differentiate(net.MakeBatch({{"x", {{1, 2, 3}}}}));
  };
  const ForwardAndBackward in_order = run();
  std::ranges::sort(layers);
  do {
    const ForwardAndBackward got = run();
    ASSERT_EQ(got.outputs, in_order.outputs);
    ASSERT_EQ(got.gradients, in_order.gradients);
  } while (std::ranges::next_permutation(layers).found);
}

TEST_F(GraphTest, ALongChainWrittenBackwardsIsSorted) {
  EXPECT_EQ(Make(Chain(20'000)).graph().nodes().back().name(), "h20000");
}

TEST_F(GraphTest, RunsOnlyWhatIsNeeded) {
  const TestNetwork net = Make(R"(
    layer { name: "x" type: "data" data { shape: 3 } }
    layer { name: "label" type: "data" data { vocab_size: 2 } }
    layer { name: "fixed" type: "fc" input: "x" size: 3 frozen: true }
    layer { name: "logits" type: "fc" input: "fixed" size: 2 }
    layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "label"] }
    layer { name: "chances" type: "softmax" input: "logits" }
    layer { name: "draw" type: "sampling_id" input: "chances" })");
  const Graph& graph = net.graph();
  const Plan training(graph, {.targets = graph.losses(), .training = true, .backward = true});
  EXPECT_THAT(NamesOf(graph, training.forward), testing::ElementsAre("fixed", "logits", "loss"));
  EXPECT_THAT(NamesOf(graph, training.backward), testing::ElementsAre("loss", "logits"));
  EXPECT_THAT(NamesOf(graph, graph.outputs()), testing::ElementsAre("draw"));
  EXPECT_THAT(net.Predict("draw", net.MakeBatch({{"x", {{1, 2, 3}}}})).ids, testing::SizeIs(1));
}

TEST_F(GraphTest, SequencesThatMeetHaveToBeOfOneLength) {
  const TestNetwork net = Make(R"(
    layer { name: "a" type: "data" data { shape: 1 sequence: true } }
    layer { name: "b" type: "data" data { shape: 1 sequence: true } }
    layer { name: "y" type: "add" input: ["a", "b"] })");
  const Batch batch = net.MakeBatch({{"a", {.floats = {1, 2, 3}, .offsets = {0, 1, 3}}},
                                     {"b", {.floats = {1, 2}, .offsets = {0, 1, 2}}}});
  EXPECT_THAT(ErrorOf([&] { net.Predict("y", batch); }),
              testing::StartsWith("layer \"y\" (add): sample 1: expected sequences of one length"));
}

TEST_F(GraphTest, PredictionReusesMemory) {
  const TestNetwork net = Make(Chain(50));
  const Plan plan(net.graph(), {net.graph().outputs()});
  std::vector<LiveRange> live_ranges;
  live_ranges.reserve(plan.matrices.size());
  for (const PlannedMatrix& matrix : plan.matrices)
    live_ranges.push_back({1024, matrix.first, matrix.last});
  EXPECT_EQ(PackArena(live_ranges), 3 * 1024);  // The batch, and one layer's input and output.
}

TEST_F(GraphTest, LiveRangesOverlapInMemoryOrInTimeButNeverBoth) {
  std::mt19937 random(1);
  std::vector<LiveRange> live_ranges(200);
  for (LiveRange& each : live_ranges) {
    const int first = static_cast<int>(random() % 50);
    each = {static_cast<int64_t>(1 + random() % 999), first,
            first + static_cast<int>(random() % 9)};
  }
  const int64_t size = PackArena(live_ranges);
  for (const LiveRange& a : live_ranges) {
    ASSERT_EQ(a.offset % kAlignment, 0);
    ASSERT_LE(a.offset + a.bytes, size);
    for (const LiveRange& b : live_ranges) {
      ASSERT_TRUE(&a == &b || a.last < b.first || b.last < a.first ||
                  a.offset + a.bytes <= b.offset || b.offset + b.bytes <= a.offset);
    }
  }
}

// If the plan reuses memory too early, that shows up as a wrong gradient.
TEST_F(GraphTest, RandomGraphsPassTheGradientCheck) {
  static constexpr std::array kOfOneInput = {"type: 'fc' size: 4 activation: 'silu'",
                                             "type: 'weight_norm' size: 4 activation: 'tanh'",
                                             "type: 'layer_norm' dropout: 0.25",
                                             "type: 'reshape' reshape { shape: 4 }",
                                             "type: 'sigmoid'",
                                             "type: 'fc' size: 4 frozen: true"};
  static constexpr std::array kOfTwoInputs = {"type: 'add'", "type: 'multiply' activation: 'gelu'"};
  std::mt19937 random(1);
  for (int trial = 0; trial < 40; ++trial) {
    std::string layers = fmt::format(
        "layer {{ name: 'h0' type: 'data' data {{ shape: 4 sequence: {} }} }}\n", trial % 2 == 0);
    for (unsigned i = 1; i < 10; ++i) {
      layers += fmt::format("layer {{ name: 'h{}' input: 'h{}' ", i, random() % i);
      const bool joins = random() % 3 == 0;
      if (joins) layers += fmt::format("input: 'h{}' ", random() % i);
      layers += joins ? kOfTwoInputs[random() % 2] : kOfOneInput[random() % kOfOneInput.size()];
      layers += " }\n";
    }
    for (const GradientCheck& check : CheckGradients(Make(layers).graph(), *backend, trial)) {
      ASSERT_TRUE(check.passed) << check.name << " is off by " << check.error << " in\n" << layers;
    }
  }
}

TEST_F(GraphTest, OneExecutorTakesBatchesOfChangingSizes) {
  const TestNetwork net = Make(DescribeLayerType("lookup").example);
  const int target = net.graph().Find("text");
  Executor executor(net.network(), {{target}});
  for (const auto& lengths : std::vector<std::vector<int>>{{0}, {2, 1}, {1, 2}, {90, 0, 9}, {3}}) {
    const Batch batch = RandomBatch(net.graph(), lengths, 1);
    executor.Feed(batch, 0);
    executor.Forward();
    Column got;
    executor.Fetch(target, got);
    EXPECT_EQ(got.floats, net.Predict("text", batch).floats);
  }
}

}  // namespace
}  // namespace paddle_lite
