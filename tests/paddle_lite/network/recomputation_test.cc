#include <fmt/format.h>
#include <gmock/gmock.h>

#include "math/cpu/cpu_backend.h"
#include "paddle_lite/network/gradient_check.h"
#include "paddle_lite/network/random_batch.h"
#include "tests/math/error_of.h"
#include "tests/support/test_network.h"

namespace paddle_lite {
namespace {

std::string ResidualBlocks(const std::string& settings) {
  std::string layers = R"(
    layer { name: "x0" type: "data" data { shape: 16 sequence: true } }
    layer { name: "target" type: "data" data { shape: 16 sequence: true } }
    layer { name: "loss" type: "square_error" input: ["x24", "target"] })";
  for (int i = 1; i <= 24; ++i) {
    layers += fmt::format(R"(
      layer {{ name: "norm{0}" type: "batch_norm" input: "x{1}" }}
      layer {{ name: "up{0}" type: "fc" input: "norm{0}" size: 64 activation: "gelu" dropout: 0.1 }}
      layer {{ name: "down{0}" type: "fc" input: "up{0}" size: 16 }}
      layer {{ name: "x{0}" type: "add" input: ["x{1}", "down{0}"] }})",
                          i, i - 1);
  }
  return "model {" + layers + "} " + settings;
}

Executor TrainingExecutor(const TestNetwork& net) {
  return {net.network(),
          {.targets = net.graph().losses(),
           .training = true,
           .backward = true,
           .updates_statistics = true}};
}

TEST(RecomputationTest, SwitchesWithTheBatchAndChangesNoBit) {
  const std::unique_ptr<Backend> backend = MakeCpuBackend(1);
  const TestNetwork plain_net(ResidualBlocks(""), *backend);
  const TestNetwork net(ResidualBlocks("recompute_above_mb: 1"), *backend);
  Executor plain = TrainingExecutor(plain_net);
  Executor executor = TrainingExecutor(net);
  int64_t step = 0;
  for (const int length : {10, 400, 20, 300, 10}) {
    const Batch batch = RandomBatch(net.graph(), std::vector{length, 3}, ++step);
    for (Executor* each : {&plain, &executor}) {
      each->Feed(batch, step);
      each->Forward();
      each->Backward();
    }
    EXPECT_EQ(executor.workspace().recomputes(), length > 20);
    for (const int parameter : plain.plan().trained) {
      ASSERT_EQ(DownloadGradient(net.network(), executor, parameter),
                DownloadGradient(plain_net.network(), plain, parameter));
    }
  }
  EXPECT_EQ(net.Parameters(), plain_net.Parameters());  // The running statistics among them.
  EXPECT_LT(executor.workspace().bytes(), plain.workspace().bytes() / 3);
}

TEST(RecomputationTest, ANegativeLimitIsAnError) {
  const std::unique_ptr<Backend> backend = MakeCpuBackend(1);
  const TestNetwork net(ResidualBlocks("recompute_above_mb: -1"), *backend);
  EXPECT_THAT(ErrorOf([&] { TrainingExecutor(net); }), testing::HasSubstr("at least 0, got -1"));
}

}  // namespace
}  // namespace paddle_lite
