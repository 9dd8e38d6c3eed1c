#include <gtest/gtest.h>

#include "math/cpu/cpu_backend.h"
#include "paddle_lite/network/random_batch.h"
#include "paddle_lite/training/step_runner.h"
#include "tests/paddle_lite/allocation_count.h"
#include "tests/support/test_network.h"

namespace paddle_lite {
namespace {

constexpr const char* kEveryKindOfStep = R"(model {
  layer { name: "words" type: "data" data { vocab_size: 5000 sequence: true } }
  layer { name: "image" type: "data" data { shape: 300 } }
  layer { name: "label" type: "data" data { vocab_size: 10 } }
  layer { name: "mean" type: "lookup" input: "words" size: 32 lookup { pool: MEAN } }
  layer { name: "max" type: "lookup" input: "words" size: 8 lookup { pool: MAX lazy: false } }
  layer { name: "h" type: "weight_norm" input: "image" size: 128 activation: "gelu" dropout: 0.1 }
  layer { name: "all" type: "concat" input: ["mean", "max", "h"] }
  layer { name: "normed" type: "layer_norm" input: "all" }
  layer { name: "unit" type: "row_l2_norm" input: "normed" }
  layer { name: "logits" type: "fc" input: "unit" size: 10 }
  layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "label"] }
  layer { name: "chances" type: "softmax" input: "logits" }
  layer { name: "draw" type: "sampling_id" input: "chances" sampling_id { top_k: 5 top_p: 0.9 } }
}
optimizer { type: "adamw" clip_norm: 1 })";

TEST(AllocationTest, ASteadyStepAllocatesNothing) {
  if (!kCountsAllocations) GTEST_SKIP() << "allocations cannot be counted in this build";
  const std::unique_ptr<Backend> backend = MakeCpuBackend(2);
  const TestNetwork net(kEveryKindOfStep, *backend);
  std::vector<Batch> batches;
  for (const auto& [samples, length] : {std::pair(64, 20), {64, 20}, {64, 7}, {5, 30}}) {
    batches.push_back(RandomBatch(net.graph(), std::vector(samples, length), batches.size()));
  }
  StepRunner step_runner(net.network());
  Executor predictor(net.network(), {net.graph().outputs()});
  Column draws;
  const auto allocations_of = [&](const Batch& batch) {
    const int64_t before = AllocationCount();
    step_runner.Step(batch, 0.01);
    predictor.Feed(batch, 0);
    predictor.Forward();
    predictor.Fetch(net.graph().Find("draw"), draws);
    return AllocationCount() - before;
  };

  EXPECT_GT(allocations_of(batches[0]), 0);
  for (const Batch& batch : batches) EXPECT_EQ(allocations_of(batch), 0);
}

}  // namespace
}  // namespace paddle_lite
