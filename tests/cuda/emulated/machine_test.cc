// Tests of behaviour that only the emulated driver can observe, such as launches and allocations.

#include "tests/cuda/emulation/machine.h"
#include "paddle_lite/paddle_lite.h"

#include <cuda_runtime.h>
#include <sanitizer/lsan_interface.h>

#include <thread>
#include <utility>

#include "paddle_lite/model/backends.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/network/random_batch.h"
#include "paddle_lite/training/step_runner.h"
#include "tests/cuda/gpu_test.h"
#include "tests/cuda/signature_network.h"
#include "tests/support/tensors.h"
#include "tests/support/test_network.h"

namespace paddle_lite::emulation {
namespace {

std::string RefusalOn(const Machine& other) {
  const UsingMachine in_use(other);
  return ErrorOf([] { MakeGpuBackend(); });
}

// If the back end did not start, the other tests would be skipped rather than fail.
TEST(EmulatedMachineTest, IsWhatUseGpuOpens) {
  const int64_t allocations = machine.allocations;
  EXPECT_EQ(MakeGpuBackend()->device(), Device::kGpu);
  EXPECT_GT(machine.allocations, allocations);
}

TEST(EmulatedMachineTest, AMissingDriverOrCardIsNamed) {
  EXPECT_EQ(RefusalOn({.driver_version = 0}), "cannot use a GPU: no NVIDIA driver is installed");
  EXPECT_EQ(RefusalOn({.driver_version = 12040}),
            "cannot use a GPU: this build needs a driver for CUDA 13.0, and the one installed is "
            "for 12.4");
  EXPECT_EQ(RefusalOn({.cards = 0}),
            "cannot use a GPU: the NVIDIA driver finds no card, or CUDA_VISIBLE_DEVICES hides it");
}

int CurrentCard() {
  int card = 0;
  cudaGetDevice(&card);
  return card;
}

TEST(EmulatedMachineTest, CardsAreCountedRound) {
  const UsingMachine four({.cards = 4});
  EXPECT_EQ(MakeGpuBackend({.card = 6})->card(), 2);
  EXPECT_EQ(MakeGpuBackend()->card(), 0);
  MakeGpuBackend({.card = 3, .stays_current = true});
  EXPECT_EQ(MakeGpuBackend()->card(), 3);
  cudaSetDevice(0);
}

// The emulation aborts on any call that is made while the wrong card is current.
TEST(EmulatedMachineTest, ABackendKeepsToItsCardOnAnyThreadAndLeavesTheHostsCurrent) {
  const UsingMachine four({.cards = 4});
  std::unique_ptr<Backend> gpu = MakeGpuBackend({.card = 2});
  EXPECT_EQ(CurrentCard(), 0);
  std::jthread([&gpu] {
    cudaSetDevice(1);
    {
      const TestNetwork net(kSignatureNetwork, *gpu);
      StepRunner step_runner(net.network());
      for (int i = 0; i < 3; ++i)
        step_runner.Step(RandomBatch(net.graph(), std::vector{3, 1}, i), 0.1);
      EXPECT_GT(step_runner.MeanLoss(), 0);
    }
    gpu = nullptr;
    EXPECT_EQ(CurrentCard(), 1);
  }).join();
}

TEST(EmulatedMachineTest, AModelIsServedFromTheCardOfItsWeights) {
  const UsingMachine four({.cards = 4});
  const Config config = Config::Parse(R"(model {
    layer { name: "x" type: "data" data { shape: 1 } }
    layer { name: "y" type: "fc" input: "x" size: 1 }
    layer { name: "loss" type: "square_error" input: ["y", "x"] } })");
  cudaSetDevice(3);
  const Model model = Trainer(config, {}, {.use_gpu = true}).Snapshot();
  cudaSetDevice(0);
  EXPECT_EQ(ExecutionContext(model.shared_state()).backend().card(), 3);
}

TEST(EmulatedMachineTest, ABackendThatOutlivesTheRuntimeLeavesCublasAlone) {
  const __lsan::ScopedDisabler its_handle_is_never_destroyed;
  std::unique_ptr<Backend> gpu = MakeGpuBackend();
  const UsingMachine exiting({.is_unloading = true});
  gpu = nullptr;
  EXPECT_EQ(machine.allocations, 0);
}

TEST(EmulatedMachineTest, Bf16IsRefusedOnACardWithoutIt) {
  const UsingMachine turing({.generation = 7});
  EXPECT_EQ(ErrorOf([] { MakeGpuBackend({.bf16 = true}); }),
            "bf16 needs a GPU of compute capability 8.0 or later, but this one has 7.x");
}

// The small card holds the patches of one image at a time.
TEST(EmulatedMachineTest, ASmallCardWithoutFusedBiasTrainsAlike) {
  const auto weights_on = [](const Machine& which) {
    const UsingMachine in_use(which);
    const std::unique_ptr<Backend> gpu = MakeGpuBackend();
    const TestNetwork net(R"(
      layer { name: "x" type: "data" data { shape: [4, 3, 3] } }
      layer { name: "label" type: "data" data { vocab_size: 4 } }
      layer { name: "first" type: "conv" input: "x" size: 4 conv { kernel: 2 } }
      layer { name: "second" type: "conv" input: "first" size: 4 conv { kernel: 2 } }
      layer { name: "logits" type: "fc" input: "second" }
      layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "label"] })",
                          *gpu);
    StepRunner(net.network()).Step(RandomBatch(net.graph(), std::vector{1, 1, 1}, 1), 0.1);
    return std::pair(net.Parameters(), machine.kernel_launches);
  };
  const auto [expected, few_launches] = weights_on({});
  const auto [actual, more_launches] = weights_on({.memory_bytes = 1, .fuses_bias = false});
  EXPECT_GT(more_launches, few_launches + 12);
  for (const auto& [name, values] : expected)
    EXPECT_LT(RelativeError(actual.at(name), values), 1e-5) << name;
}

TEST(EmulatedMachineTest, ASteadyStepIsOneGraphAndNeitherAllocatesNorWaits) {
  const std::unique_ptr<Backend> gpu = MakeGpuBackend();
  const TestNetwork net(kSignatureNetwork, *gpu);
  StepRunner step_runner(net.network());
  const auto take_steps = [&](int count) {
    for (int i = 0; i < count; ++i)
      step_runner.Step(RandomBatch(net.graph(), std::vector{3, 1}, i), 0.1);
  };
  take_steps(2);
  gpu->Wait();

  const Machine before = machine;
  take_steps(3);
  EXPECT_EQ(machine.graph_launches, before.graph_launches + 3);
  EXPECT_EQ(machine.kernel_launches, before.kernel_launches);
  EXPECT_EQ(machine.allocations, before.allocations);
  EXPECT_EQ(machine.work_done, before.work_done);
}

}  // namespace
}  // namespace paddle_lite::emulation
