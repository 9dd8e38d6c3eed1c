// A layer from outside the project gets the same treatment as a built-in one with the same traits.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "layers/layer.h"
#include "paddle_lite/network/graph.h"
#include "paddle_lite/paddle_lite.h"
#include "tests/math/error_of.h"

namespace paddle_lite {
namespace {

using testing::HasSubstr;

class OutsideLoss : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    setup.SetLoss(LossKind::kValues, setup.CommonInput().FloatsOf({}));
  }
  void Forward(const ForwardContext& /*context*/) const override {}
};

class LayerTraitsTest : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    [[maybe_unused]] static const bool kRegistered =
        RegisterLayer("outside_loss", {.create = CreateLayer<OutsideLoss>,
                                       .traits = {.compares_with_target = LossKind::kValues}}) &&
        RegisterLayer("outside_penalty", {CreateLayer<OutsideLoss>}) &&
        RegisterLayer("outside_cross_entropy", {CreateLayer<OutsideLoss>});
  }

  // "guess" has no size of its own.
  static Graph GraphWith(const std::string& last_layer) {
    return Graph(Config::Parse(fmt::format(R"(model {{
      layer {{ name: "x" type: "data" data {{ shape: 3 }} }}
      layer {{ name: "target" type: "data" data {{ shape: 5 }} }}
      layer {{ name: "guess" type: "fc" input: "x" }}
      layer {{ name: "loss" {} }} }})",
                                           last_layer))
                     .file());
  }

  static int64_t GuessedSize(const std::string& loss_type) {
    const Graph graph = GraphWith(fmt::format("type: '{}' input: ['guess', 'target']", loss_type));
    return graph.node(graph.Find("guess")).type().width();
  }

  static std::string ErrorWith(const std::string& last_layer) {
    return ErrorOf([&] { GraphWith(last_layer); });
  }
};

TEST_F(LayerTraitsTest, ALossWithATargetGivesItsPredictionASize) {
  EXPECT_EQ(GuessedSize("outside_loss"), 5);
  EXPECT_THAT(ErrorOf([] { GuessedSize("outside_penalty"); }), HasSubstr("expected a size"));
}

TEST_F(LayerTraitsTest, ATypesNameGivesItNoTraits) {
  EXPECT_THAT(ErrorOf([] { GuessedSize("outside_cross_entropy"); }), HasSubstr("expected a size"));
}

TEST_F(LayerTraitsTest, AMistakeInALossIsNotBlamedOnTheLayerThatTakesItsSizeFromIt) {
  EXPECT_THAT(ErrorWith("type: 'squared_error' input: ['guess', 'target']"),
              HasSubstr(R"(layer "loss" (squared_error): unknown type)"));
  EXPECT_THAT(ErrorWith("input: ['guess', 'target']"), HasSubstr(R"("loss": expected a type)"));
  for (const std::string inputs : {"'guess'", "'target', 'guess'", "'guess', 'target', 'x', 'x'"}) {
    EXPECT_THAT(ErrorWith(fmt::format("type: 'square_error' input: [{}]", inputs)),
                HasSubstr(R"(layer "loss" (square_error): expected two inputs, "guess" and then)"));
  }
}

TEST_F(LayerTraitsTest, AMisspeltShareIsReportedAsSuch) {
  EXPECT_THAT(ErrorOf([] {
                Graph(Config::Parse(R"(model {
      layer { name: "x" type: "data" data { shape: 3 } }
      layer { name: "label" type: "data" data { vocab_size: 9 } }
      layer { name: "again" type: "fc" input: "x" share: "logits" size: 9 }
      layer { name: "logits" type: "fc" input: "x" share: "los" }
      layer { name: "loss" type: "sampled_softmax" input: ["x", "label"] } })")
                          .file());
              }),
              HasSubstr(R"(layer "logits" (fc): unknown share "los")"));
}

}  // namespace
}  // namespace paddle_lite
