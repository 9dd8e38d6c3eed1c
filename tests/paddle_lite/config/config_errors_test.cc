#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "paddle_lite/inspection/inspect.h"
#include "paddle_lite/paddle_lite.h"
#include "tests/math/error_of.h"

namespace paddle_lite {
namespace {

std::string ConfigError(const std::string& text) {
  return ErrorOf([&] { Summarize(Config::Parse(text, "net.prototxt").file()); });
}

// The layers under test start on line 5.
std::string AfterSomeData(const std::string& layers) {
  return R"(model {
layer { name: "x" type: "data" data { shape: 4 } }
layer { name: "wide" type: "data" data { shape: 8 } }
layer { name: "id" type: "data" data { vocab_size: 3 } }
)" + layers +
         "\n}\n";
}

// The error should be at the last `at` in a text of one line, and should hold `message`.
struct Mistake {
  std::string text;
  std::string at;
  std::string message;
};

void ExpectPlaced(const std::string& error, int line, const Mistake& mistake) {
  EXPECT_THAT(error,
              testing::AllOf(testing::StartsWith(fmt::format("net.prototxt:{}:{}: ", line,
                                                             mistake.text.rfind(mistake.at) + 1)),
                             testing::HasSubstr(mistake.message)));
}

void ExpectLayerErrors(const std::vector<Mistake>& mistakes) {
  for (const Mistake& each : mistakes) ExpectPlaced(ConfigError(AfterSomeData(each.text)), 5, each);
}

TEST(ConfigErrorsTest, ShowTheLineAndTheNearestWord) {
  EXPECT_EQ(ConfigError(AfterSomeData(R"(layer { name: "y" type: "lokup" input: "id" })")),
            R"(net.prototxt:5:19: layer "y" (lokup): unknown type "lokup"; did you mean "lookup"?
  layer { name: "y" type: "lokup" input: "id" }
                    ^)");
}

TEST(ConfigErrorsTest, Syntax) {
  ExpectLayerErrors({
      {"layers { name: 'y' }", "layers", R"(unknown option "layers"; did you mean "layer"?)"},
      {"layer { name: 'y' sise: 3 }", "sise",
       R"(layer "y": unknown option "sise"; did you mean "size"?)"},
      {"layer { name: 'y' pool: SUM }", "pool", "it belongs inside `lookup { }`"},
      {"layer { name: 'y' conv: 3 }", "conv", "expected a block, as in `conv { }`"},
      {"layer { lookup { pool: mean } }", "mean", R"(did you mean "MEAN"?)"},
      {"layer { type: fc }", "fc", "expected text in quotes"},
      {"layer { size: 1 size: 2 }", "size", R"("size" is given twice)"},
      {"layer { size: 2.5 }", "2.5", "expected integer"},
      {"// hidden", "//", "a comment starts with `#`"},
  });
  EXPECT_THAT(ConfigError("model { layer { name: 'x' }"), testing::HasSubstr("is a `}` missing?"));
}

TEST(ConfigErrorsTest, Graph) {
  ExpectLayerErrors({
      {"layer { name: 'x' type: 'relu' input: 'wide' }", "name", "duplicate name"},
      {"layer { type: 'relu' input: 'x' }", "layer", "expected a name"},
      {"layer { name: 'y' input: 'x' }", "layer", "expected a type"},
      {R"(layer { name: "y" type: "add" input: ["x", "wyde"] })", R"("wyde")",
       R"(unknown input "wyde"; did you mean "wide"?)"},
      {R"(layer { name: "a" type: "relu" input: "b" } layer { name: "b" type: "relu" input: "a" })",
       R"("a")", R"(the layers form a cycle: "b" reads "a" reads "b")"},
      {R"(output: "wyde")", R"("wyde")", R"(unknown output "wyde"; did you mean "wide"?)"},
      {R"(layer { name: "a" type: "square_error" input: ["x", "x"] } layer { name: "b" input: "a" type: "relu" })",
       R"("a")", R"("a" is a loss, which no layer can read)"},
  });
}

TEST(ConfigErrorsTest, Inputs) {
  ExpectLayerErrors({
      {"layer { name: 'y' type: 'add' input: ['x', 'wide'] }", "layer",
       R"(layer "y" (add): inputs differ in shape: "x" is [4], "wide" is [8])"},
      {"layer { name: 'y' type: 'dot' input: 'x' }", "input", "expected 2 inputs, got 1"},
      {R"(layer { name: "y" type: "lookup" input: "x" size: 2 })", R"("x")",
       R"(expected ids, but "x" is [4] floats)"},
      {R"(layer { name: "y" type: "fc" input: "id" size: 2 })", R"("id")",
       "a lookup layer turns ids into floats"},
      {"layer { name: 'y' type: 'softmax_cross_entropy' input: ['x', 'id'] }", "layer",
       "expected a logit for each of the 3 classes"},
      {R"(layer { name: "y" type: "softmax_cross_entropy" input: ["id", "x"] })", R"("id")",
       "expected the logits first"},
  });
}

TEST(ConfigErrorsTest, Options) {
  const auto layer = [](const std::string& rest) { return "layer { name: 'y' " + rest + " }"; };
  ExpectLayerErrors({
      {layer("type: 'fc' input: 'x'"), "layer", "expected a size"},
      {layer("type: 'fc' input: 'x' size: 0"), "size", "size should be above 0, got 0"},
      {layer("type: 'fc' input: 'x' size: 99999999999999"), "layer", "past the limit"},
      {layer("type: 'relu' input: 'x' size: 3"), "size", "does not apply to this layer"},
      {layer("type: 'tanh' input: 'x' activation: 'ReLU'"), "activation", R"(mean "relu"?)"},
      {layer("type: 'tanh' input: 'x' dropout: 1"), "dropout", "below 1, got 1"},
      {layer("type: 'data' data { shape: [2, -1] }"), "shape", "above 0, got -1"},
      {layer("type: 'reshape' input: 'x' reshape { shape: [3, -1] }"), "shape", "cannot hold 4"},
      {layer("type: 'concat' input: ['x', 'x'] concat { axis: 0 }"), "axis", "along the batch"},
      {layer("type: 'l2_normalize' input: 'x' l2_normalize { axis: 2 }"), "axis", "-2 to 1"},
      {layer("type: 'sampling_id' input: 'x' sampling_id { top_p: 0 }"), "top_p", "above 0"},
      {layer("type: 'lookup' input: 'id' size: 2 lookup { padding_id: 3 }"), "padding_id",
       "id 3 is outside the range 0 to 2"},
  });
}

TEST(ConfigErrorsTest, Sharing) {
  const auto pair = [](const std::string& rest) {
    return "layer { name: 'a' type: 'fc' input: 'x' size: 2 } layer { name: 'b' type: 'fc' size: "
           "2 " +
           rest + " }";
  };
  ExpectLayerErrors({
      {pair("input: 'wide' share: 'a'"), "share", "which is [2, 4]: this layer needs [2, 8]"},
      {pair("input: 'x' share: 'b'"), "share", "`share` goes in a cycle"},
      {pair("input: 'x' share: 'x'"), "share", "has no parameter that this layer can use"},
      {pair("input: 'x' share: 'a' frozen: true"), "frozen", R"(set `frozen` on "a")"},
  });
}

TEST(ConfigErrorsTest, Training) {
  for (const Mistake& mistake : std::vector<Mistake>{
           {"optimizer { type: 'adan' }", "type", R"(did you mean "adam"?)"},
           {"optimizer { type: 'adam' momentum: 0.9 }", "momentum", "does not apply to adam"},
           {"optimizer { type: 'sgd' nesterov: true }", "nesterov", "needs a momentum"},
           {"optimizer { learning_rate: nan }", "learning_rate", "at least 0, got nan"},
           {"optimizer { beta1: 1 }", "beta1", "below 1, got 1"},
           {"optimizer { schedule { type: 'cosin' } }", "type", R"(did you mean "cosine"?)"},
           {"optimizer { schedule { type: 'step' } }", "schedule", "every_steps or every_passes"},
           {"batch_size: 0", "batch_size", "above 0, got 0"},
           {"num_passes: -1", "num_passes", "at least 0, got -1"},
       }) {
    ExpectPlaced(ConfigError(AfterSomeData("") + mistake.text), 7, mistake);
  }
}

TEST(ConfigErrorsTest, FilesThatAreNoConfig) {
  EXPECT_THAT(ConfigError(""), testing::StartsWith("net.prototxt: expected layers"));
  EXPECT_THAT(ConfigError(std::string("m\0o\0", 4)), testing::HasSubstr("binary or UTF-16"));
}

TEST(ConfigErrorsTest, AByteOrderMarkAndWindowsLineEndsAreNoError) {
  EXPECT_EQ(
      ConfigError("\xEF\xBB\xBFmodel {\r\nlayer { name: 'x' type: 'data' data { shape: 1 } }\r\n}"),
      "(no error)");
}

}  // namespace
}  // namespace paddle_lite
