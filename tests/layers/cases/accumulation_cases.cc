// Gradient accumulation (batches_per_step), and learning_rate_scale.

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/network/random_batch.h"
#include "paddle_lite/training/step_runner.h"
#include "tests/layers/cases/layer_test.h"

namespace paddle_lite {
namespace {

// A lazy table, a tied one, and losses over samples and over steps.
std::string AccumulatedNetwork(const std::string& loss_options) {
  return R"(model {
    layer { name: "words" type: "data" data { vocab_size: 40 sequence: true } }
    layer { name: "next" type: "data" data { vocab_size: 40 sequence: true } }
    layer { name: "label" type: "data" data { vocab_size: 3 } }
    layer { name: "bag" type: "lookup" input: "words" size: 5 lookup { pool: MEAN } }
    layer { name: "steps" type: "lookup" input: "words" size: 4 }
    layer { name: "tied" type: "fc" input: "steps" share: "steps" }
    layer { name: "logits" type: "weight_norm" input: "bag" }
    layer { name: "a" type: "softmax_cross_entropy" input: ["tied", "next"] loss_weight: 0.5 }
    layer { name: "b" type: "softmax_cross_entropy" input: ["logits", "label"] )" +
         loss_options + R"( }
  } optimizer { type: "sgd" momentum: 0.9 clip_norm: 1 } )";
}

TEST_P(LayerTest, BatchesThatAddUpTheirGradientsStepAsOneLargeBatchDoes) {
  for (const char* options : {"", "softmax_cross_entropy { class_weights: [1, 5, 0.2] }"}) {
    const TestNetwork whole(AccumulatedNetwork(options), backend());
    const TestNetwork in_parts(AccumulatedNetwork(options) + "batches_per_step: 3", backend());
    StepRunner one(whole.network());
    StepRunner several(in_parts.network());
    for (const std::vector<std::vector<int64_t>>& division :
         {std::vector<std::vector<int64_t>>{{0}, {1, 2}, {3, 4, 5}}, {{0, 1, 2, 3, 4}, {5}}}) {
      const Batch batch =
          RandomBatch(whole.graph(), std::vector{1, 0, 2, 9, 4, 12}, division.size());
      std::vector<Batch> parts;
      for (const std::vector<int64_t>& numbers : division)
        GatherSamples(whole.graph(), batch, numbers, parts.emplace_back());
      one.Step(batch, 0.5);
      several.Step(parts, 0.5);
      EXPECT_NEAR(several.MeanLoss(), one.MeanLoss(), 1e-5);
      ExpectSameTensors(in_parts.Parameters(), whole.Parameters());
    }
  }
}

TEST_P(LayerTest, ALayersLearningRateIsTheOptimizersTimesItsScale) {
  const auto after_a_step = [&](const std::string& options, double learning_rate) {
    const TestNetwork net(R"(model {
      layer { name: "id" type: "data" data { vocab_size: 4 } }
      layer { name: "table" type: "lookup" input: "id" size: 3 )" +
                              options + R"( }
      layer { name: "logits" type: "fc" input: "table" }
      layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "id"] }
    } optimizer { type: "adamw" })",
                          backend());
    StepRunner(net.network())
        .Step(RandomBatch(net.graph(), std::vector{1, 1, 1}, 1), learning_rate);
    return net.Parameters();
  };
  NamedFloats expected = after_a_step("", 0.5);
  expected["table.weight"] = after_a_step("", 0.125)["table.weight"];
  ExpectSameTensors(after_a_step("learning_rate_scale: 0.25", 0.5), expected);
}

}  // namespace
}  // namespace paddle_lite
