// What can be seen of the back end only from below.

#include "tests/cuda/emulation/machine.h"

#include <utility>

#include "tests/cuda/gpu_test.h"

namespace paddle_lite::emulation {
namespace {

std::string RefusalOn(const Machine& other) {
  const Machine usual = std::exchange(machine, other);
  std::string refusal = ErrorOf([] { MakeGpuBackend(); });
  machine = usual;
  return refusal;
}

// Were it otherwise, the other tests would be skipped.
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

}  // namespace
}  // namespace paddle_lite::emulation
