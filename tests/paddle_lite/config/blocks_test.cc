#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "paddle_lite/config/config_file.h"
#include "paddle_lite/inspection/inspect.h"
#include "paddle_lite/network/graph.h"
#include "paddle_lite/paddle_lite.h"
#include "tests/math/error_of.h"

namespace paddle_lite {
namespace {

// It takes lines 1 to 8.
constexpr const char* kResidualBlock = R"(block {
  name: "residual"
  parameter { name: "width" }
  parameter { name: "function" default: "relu" }
  layer { name: "up" type: "fc" input: "input" size: $width activation: $function }
  layer { name: "down" type: "fc" input: "up" size: 4 }
  layer { name: "sum" type: "add" input: ["input", "down"] }
}
)";

// The layers start on line 10.
std::string WithResidualBlock(const std::string& layers) {
  return kResidualBlock +
         std::string(R"(model { layer { name: "x" type: "data" data { shape: 4 } })") + "\n" +
         layers + "\n}\n";
}

// Each layer as "name(inputs)", followed by its shape.
std::vector<std::string> ExpandedLayers(const std::string& text) {
  std::vector<std::string> layers;
  for (const LayerSummary& layer : Summarize(Config::Parse(text).file()))
    layers.push_back(
        fmt::format("{}({}) {}", layer.name, fmt::join(layer.inputs, ","), layer.output));
  return layers;
}

std::vector<std::string> TrainableParameters(const std::string& text) {
  std::vector<std::string> names;
  const Graph graph(Config::Parse(text).file());
  for (const GraphParameter& parameter : graph.parameters()) {
    if (parameter.trainable) names.push_back(parameter.name);
  }
  return names;
}

std::string ExpansionError(const std::string& text) {
  return ErrorOf([&] { Summarize(Config::Parse(text, "net.prototxt").file()); });
}

TEST(BlocksTest, ABlockIsUsedLikeALayerType) {
  EXPECT_THAT(ExpandedLayers(WithResidualBlock(
                  R"(layer { name: "a" type: "residual" input: "x" residual { width: 7 } })")),
              testing::ElementsAre("x() [4]", "a.up(x) [7]", "a.down(a.up) [4]",
                                   "a.sum(x,a.down) [4]", "a(a.sum) [4]"));
}

TEST(BlocksTest, EachCopyOfARepeatReadsTheOneBefore) {
  EXPECT_THAT(ExpandedLayers(WithResidualBlock(R"(
    layer { name: "h" type: "fc" input: "x" repeat: 3 size: $(8 - 2 * index) }
    layer { name: "none" type: "fc" input: "h" repeat: 0 size: 9 })")),
              testing::ElementsAre("x() [4]", "h.0(x) [8]", "h.1(h.0) [6]", "h.2(h.1) [4]",
                                   "h(h.2) [4]", "none(h) [4]"));
}

TEST(BlocksTest, BlocksNestAndNameTheirInputs) {
  EXPECT_THAT(
      ExpandedLayers(WithResidualBlock(R"(layer { name: "g" type: "gated" input: ["x", "x"] })") +
                     R"(
    block {
      name: "gated" input: ["values", "gate"]
      layer { name: "body" type: "residual" input: "values" repeat: 2 residual { width: 3 } }
      layer { name: "product" type: "multiply" input: ["body.0", "body", "gate"] }
    })"),
      testing::IsSupersetOf({"g.body.1.up(g.body.0) [3]", "g.product(g.body.0,g.body,x) [4]"}));
}

TEST(BlocksTest, FrozenAndShareReachTheLayersThatHaveParameters) {
  EXPECT_THAT(TrainableParameters(WithResidualBlock(R"(
    layer { name: "a" type: "residual" input: "x" frozen: true residual { width: 2 } }
    layer { name: "b" type: "residual" input: "a" repeat: 1 residual { width: 2 } }
    layer { name: "c" type: "residual" input: "b" repeat: 1 share: "b" residual { width: 2 } })")),
              testing::UnorderedElementsAre("b.0.up.weight", "b.0.up.bias", "b.0.down.weight",
                                            "b.0.down.bias"));
}

TEST(BlocksTest, Expressions) {
  for (const auto& [expression, value] : std::vector<std::pair<std::string, int>>{
           {"2 + 3 * 4", 14},
           {"(2 + 3) * 4 - -1", 21},
           {"7 // 2", 3},
           {"1.5 * 4", 6},
           {"12 / 3 / 2", 2},
           {"sizes[1] + sizes[-1] + len(sizes)", 53},
           {"kind == 'wide' and not 3 < 2 ? 5 : 6", 5},
           {"2 <= 2 and 2 >= 3 or kind != 'wide' ? 5 : false ? 6 : 7", 7}}) {
    const Config config = Config::Parse(R"(parameter { name: "sizes" default: [10, 20, 30] }
      parameter { name: "kind" default: "wide" } batch_size: $()" +
                                        expression + ")");
    EXPECT_EQ(config.file().proto().batch_size(), value) << expression;
  }
}

TEST(BlocksTest, ValuesKeepTheirTypeAndTheirText) {
  const Config config = Config::Parse(R"(
    parameter { name: "name" default: "a\" } \n" "é" }
    parameter { name: "shape" default: [2, 3] }
    parameter { name: "pool" default: MAX }
    parameter { name: "size" default: null }
    model { layer { name: $name size: $size data { shape: $shape } lookup { pool: $pool } } }
    if $(size == null) { num_passes: 2 } else { num_passes: 3 })");
  const LayerConfig& layer = config.file().proto().model().layer(0);
  EXPECT_EQ(layer.name(), "a\" } \né");
  EXPECT_FALSE(layer.has_size());
  EXPECT_THAT(layer.data().shape(), testing::ElementsAre(2, 3));
  EXPECT_EQ(layer.lookup().pool(), LookupConfig::MAX);
  EXPECT_EQ(config.file().proto().num_passes(), 2);
}

TEST(BlocksTest, AnErrorShowsTheLineInTheBlockAndTheLineThatUsesIt) {
  EXPECT_EQ(ExpansionError(WithResidualBlock(
                R"(layer { name: "a" type: "residual" input: "x" residual { width: 0 } })")),
            R"(net.prototxt:5:48: layer "a.up" (fc): size should be above 0, got 0
    layer { name: "up" type: "fc" input: "input" size: $width activation: $function }
                                                 ^
  net.prototxt:10:1: in the block that is used here
  layer { name: "a" type: "residual" input: "x" residual { width: 0 } }
  ^)");
}

TEST(BlocksTest, MistakesAreShownWhereTheyWereWritten) {
  const std::string use = R"(layer { name: "a" type: "residual" )";
  for (const auto& [line, at, message] : std::vector<std::array<std::string, 3>>{
           {use + R"(input: "x" })", "layer", R"(expected a value for "width")"},
           {use + R"(input: "x" residual { widht: 1 } })", "widht", R"(did you mean "width"?)"},
           {use + R"(input: "x" size: 3 })", "size", "does not apply to a block"},
           {use + R"(input: ["x", "x"] residual { width: 1 } })", "layer",
            "expects 1 input, got 2"},
           {use + R"(input: "y" residual { width: 1 } })", R"("y")", R"(unknown input "y")"},
           {R"(layer { name: "a" type: "residaul" })", R"("residaul")",
            R"(did you mean "residual"?)"},
           {R"(layer { name: "a" type: "fc" input: "x" sise: 3 })", "sise",
            R"(did you mean "size"?)"},
           {R"(layer { name: "a" type: "fc" input: "x" size: $wide })", "wide",
            "unknown parameter"},
           {R"(layer { name: "a" type: "fc" input: "x" size: $(5 / 2) })", "$", "expected integer"},
           {R"(layer { name: "a" type: "fc" input: "x" size: $(5 / 0) })", "0", "not finite"},
           {R"(layer { name: "a" type: "fc" input: "x" size: $(1 + ) })", ")", "expected a value"},
           {R"(layer { name: "a" type: "fc" input: "x" size: $([1][1]) })", "1", "has no item 1"},
           {R"(layer { name: "a" type: "fc" input: "x" repeat: -1 })", "repeat", "from 0 to"}}) {
    EXPECT_THAT(
        ExpansionError(WithResidualBlock(line)),
        testing::AllOf(testing::StartsWith(fmt::format("net.prototxt:10:{}: ", line.rfind(at) + 1)),
                       testing::HasSubstr(message)));
  }
}

TEST(BlocksTest, AConfigThatWouldExpandWithoutEndIsRefused) {
  const std::string model = R"(model { layer { name: "y" type: "b" input: "x" } })";
  EXPECT_THAT(
      ExpansionError(R"(block { name: "b" layer { name: "c" type: "b" input: "input" } })" + model),
      testing::HasSubstr("does this one use itself?"));
  EXPECT_THAT(ExpansionError(R"(
    block { name: "a" layer { name: "r" type: "relu" input: "input" repeat: 30000 } }
    block { name: "b" layer { name: "c" type: "a" input: "input" repeat: 30000 } })" +
                             model),
              testing::HasSubstr("with its blocks and repeats written out"));
  EXPECT_THAT(ExpansionError("batch_size: $" + std::string(99, '(') + "1" + std::string(99, ')')),
              testing::HasSubstr("nested at most 32 deep"));
}

}  // namespace
}  // namespace paddle_lite
