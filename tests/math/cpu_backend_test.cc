#include "math/cpu/cpu_backend.h"

#include <hwy/targets.h>

#include <cstdint>
#include <utility>

#include "base/check.h"
#include "math/cpu/blas.h"
#include "tests/math/cases/backend_test.h"
#include "tests/math/reference/reference_backend.h"

namespace paddle_lite {
namespace {

std::unique_ptr<Backend> MakeCpuBackendFor(int64_t target, int threads) {
  Require((hwy::SupportedTargets() & target) != 0, "this processor lacks {}",
          hwy::TargetName(target));
  hwy::SetSupportedTargetsForTest(target);
  std::unique_ptr<Backend> backend = MakeCpuBackend(threads);
  hwy::SetSupportedTargetsForTest(0);
  return backend;
}

// The reference would take seconds for a product this large, so only c times a vector is compared.
TEST_P(BackendTest, GemmThroughBlas) {
  constexpr int64_t kRows = 769;
  constexpr int64_t kCols = 771;
  constexpr int64_t kDepth = 773;
  for (const bool transposed : {false, true}) {
    Trial t(backend(), {kRows, kCols, true, WriteMode::kAdd});
    op::Gemm gemm{.a = transposed ? t.Input(kDepth, kRows) : t.Input(kRows, kDepth),
                  .transpose_a = transposed,
                  .b = transposed ? t.Input(kDepth, kCols) : t.Input(kCols, kDepth),
                  .transpose_b = !transposed,
                  .c = t.Output(),
                  .epilogue = {.bias = t.Input(1, kCols)}};
    ASSERT_TRUE(cpu::SuitsBlas(gemm));
    Run(gemm);
    const Matrix bias = std::exchange(gemm.epilogue, {}).bias;
    gemm.c = {gemm.c, WriteMode::kAdd};
    Run(gemm);

    // c is now 2 a b + bias.
    const std::unique_ptr<Backend> judge = MakeReferenceBackend();
    const auto times = [&](const Matrix& matrix, bool transpose, const Matrix& vector) {
      const Matrix product = Blank(transpose ? matrix.cols() : matrix.rows(), 1);
      judge->Run(op::Gemm{.a = matrix, .transpose_a = transpose, .b = vector, .c = product});
      return product;
    };
    const Matrix probe = t.Input(kCols, 1);
    const std::vector<float> got = Read(times(gemm.c, false, probe));
    const std::vector<float> product =
        Read(times(gemm.a, gemm.transpose_a, times(gemm.b, gemm.transpose_b, probe)));
    const float offset = Read(times(bias, false, probe))[0];
    for (int64_t row = 0; row < kRows; ++row)
      ASSERT_NEAR(got[row], 2 * product[row] + offset, 2e-3);
  }
}

TEST(CpuBackendTest, MemoryIsAligned) {
  for (const int64_t bytes : {0, 1, 3'000'000}) {
    const Memory memory = MakeCpuBackend(1)->Allocate(bytes);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(memory.get()) % kAlignment, 0U);
  }
}

TEST(CpuBackendTest, RunningOutOfMemoryGivesTheSize) {
  EXPECT_EQ(ErrorOf([] { MakeCpuBackend(1)->Allocate(int64_t{1} << 50); }),
            "out of memory: asked for 1125899906842624 bytes (1048576.0 GiB) on the CPU");
}

}  // namespace

// Every instruction set that the kernels are compiled for.
std::vector<BackendChoice> BackendsUnderTest() {
  std::vector<BackendChoice> choices;
  for (int64_t targets = HWY_TARGETS; targets != 0; targets &= targets - 1) {
    const int64_t target = targets & -targets;
    for (const int threads : {1, 3}) {
      choices.push_back({fmt::format("{}_threads{}", hwy::TargetName(target), threads),
                         [=] { return MakeCpuBackendFor(target, threads); }});
    }
  }
  return choices;
}

}  // namespace paddle_lite
