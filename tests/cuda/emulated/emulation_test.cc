// These tests make CUDA programming errors on purpose, to show that the emulation catches them.

#include <cublas_v2.h>

#include "cuda/kernels/team.cuh"
#include "tests/cuda/gpu_test.h"

namespace paddle_lite::gpu {
namespace {

void RunOneBlock(const std::function<void(Team)>& body) {
  const Context context({});
  ForTeams(context, 1, kBlockThreads, [&body](Team team, int64_t) { body(team); });
  context.stream().Finish();
}

TEST(EmulationTest, AMissingBarrierReadsPoison) {
  const auto poisoned_reads = [](bool with_barrier) {
    int count = 0;
    RunOneBlock([&](Team team) {
      if (team.rank() == kBlockThreads / 2) shared_memory[0][0] = 1;
      if (with_barrier) team.Sync();
      if (std::isnan(shared_memory[0][0])) ++count;
    });
    return count;
  };
  EXPECT_EQ(poisoned_reads(true), 0);
  EXPECT_GT(poisoned_reads(false), 100);
}

TEST(EmulationTest, ACopyCompletesOnlyWhenWaitedFor) {
  const Stream stream(0);
  const Memory fresh = stream.AllocateOnDevice(sizeof(float));
  float value = 1;
  stream.Copy(fresh.get(), &value, sizeof value, cudaMemcpyDeviceToHost);
  EXPECT_EQ(value, 1);
  stream.Finish();
  EXPECT_TRUE(std::isnan(value));
}

TEST(EmulationTest, CublasRefusesALeadingDimensionBelowTheRows) {
  cublasContext handle;
  const float one = 1;
  EXPECT_EQ(cublasGemmEx_64(&handle, CUBLAS_OP_N, CUBLAS_OP_N, 3, 1, 2, &one, nullptr, CUDA_R_32F,
                            2, nullptr, CUDA_R_32F, 2, &one, nullptr, CUDA_R_32F, 3,
                            CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
            CUBLAS_STATUS_INVALID_VALUE);
}

TEST(EmulationDeathTest, WorkForACardThatIsNotCurrentIsCaught) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const Stream stream(1);
  const Event event(1);
  EXPECT_DEATH(cudaStreamWaitEvent(stream.get(), event.get(), cudaEventWaitDefault),
               "another card was current");
}

TEST(EmulationDeathTest, ThreadsThatPartWaysAreCaught) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto lone_barrier = [](Team team) {
    if (team.leads()) team.Sync();
  };
  const auto lone_shuffle = [](Team team) {
    if (team.leads()) __shfl_xor_sync(~0U, 1, 1);
  };
  EXPECT_DEATH(RunOneBlock(lone_barrier), "only some threads of a block came to a barrier");
  EXPECT_DEATH(RunOneBlock(lone_shuffle), "never came to it");
}

TEST(EmulationDeathTest, StrayAccessesToDeviceMemoryAreCaught) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const std::unique_ptr<Backend> backend = MakeGpuBackend();
  const OwnedMatrix owned = backend->NewMatrix(1, 3);
  const auto fill_too_much = [&] {
    backend->Run(op::Fill{0, Matrix(owned.memory.get(), 4, 1, DType::kFloat32, Device::kGpu)});
    backend->Wait();
  };
  EXPECT_DEATH(*static_cast<volatile float*>(owned.matrix.data()) = 0, "SEGV");
  EXPECT_DEATH(fill_too_much(), "AddressSanitizer");
}

}  // namespace
}  // namespace paddle_lite::gpu
