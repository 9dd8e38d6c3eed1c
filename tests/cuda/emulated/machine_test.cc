// Tests of behaviour that only the emulated driver can observe, such as launches and allocations.

#include "tests/cuda/emulation/machine.h"

#include <utility>

#include "paddle_lite/model/backends.h"
#include "paddle_lite/network/random_batch.h"
#include "paddle_lite/training/step_runner.h"
#include "tests/cuda/gpu_test.h"
#include "tests/cuda/signature_network.h"
#include "tests/support/test_network.h"

namespace paddle_lite::emulation {
namespace {

std::string RefusalOn(const Machine& other) {
  const Machine usual = std::exchange(machine, other);
  std::string refusal = ErrorOf([] { MakeGpuBackend(); });
  machine = usual;
  return refusal;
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

TEST(EmulatedMachineTest, CardsAreCountedRound) {
  const Machine usual = std::exchange(machine, {.cards = 4});
  MakeBackend({.use_gpu = true, .gpu = {.card = 6}});
  EXPECT_EQ(machine.card_in_use, 2);
  MakeBackend({.use_gpu = true});
  EXPECT_EQ(machine.card_in_use, 2);
  machine = usual;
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
