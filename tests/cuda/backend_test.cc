#include <cmath>
#include <numeric>

#include "math/cpu/cpu_backend.h"
#include "tests/cuda/gpu_test.h"

namespace paddle_lite {

std::vector<BackendChoice> BackendsUnderTest() {
  return {{"gpu", [] { return MakeGpuBackend(); }}};
}

namespace {

std::unique_ptr<Backend> MakeWithDeviceSampler() {
  return MakeGpuBackend({.device_sampler = true});
}

INSTANTIATE_TEST_SUITE_P(OnDevice, SamplerTest,
                         testing::Values(BackendChoice{"gpu", MakeWithDeviceSampler}),
                         testing::PrintToStringParamName());

TEST_F(GpuTest, AnUploadLargerThanTheStagingRingArrivesWhole) {
  std::vector<int32_t> values(5'000'003);
  std::iota(values.begin(), values.end(), 0);
  const OwnedMatrix owned = backend().NewMatrix(1, std::ssize(values), DType::kInt32);
  backend().Upload(values, owned.matrix);
  EXPECT_TRUE(Read<int32_t>(owned.matrix) == values);
}

TEST_F(GpuTest, UploadsTakeTheirTurnAmongOperations) {
  const Matrix x = Blank(1, 1);
  const Matrix sum = Make(1, 1, {0});
  for (int i = 1; i <= 100; ++i) {
    backend().Upload(std::vector{static_cast<float>(i)}, x);
    backend().Run(op::Add{sum, x, sum});
  }
  EXPECT_EQ(Read(sum)[0], 5050);
}

TEST_F(GpuTest, MemoryMayBeDroppedWhileInUseOrKeptPastItsBackend) {
  const Matrix y = Blank(1, 1);
  {
    const OwnedMatrix x = backend().NewMatrix(1, 1);
    backend().Run(op::Fill{7, x.matrix});
    backend().Run(op::Copy{x.matrix, y});
  }
  EXPECT_EQ(Read(y)[0], 7);

  std::unique_ptr<Backend> other = MakeGpuBackend();
  const OwnedMatrix kept = other->NewMatrix(1, 1);
  other->Upload(std::vector{8.0F}, kept.matrix);
  other = nullptr;
  EXPECT_EQ(Read(kept.matrix)[0], 8);
}

TEST_F(GpuTest, RunningOutOfMemoryGivesTheSizeAndDoesNoHarm) {
  EXPECT_EQ(ErrorOf([&] { backend().Allocate(int64_t{1} << 42); }),
            "out of memory: asked for 4398046511104 bytes (4096.0 GiB) on the GPU");
  const Matrix y = Blank(1, 1);
  Run(op::Fill{1, y});
  EXPECT_EQ(Read(y)[0], 1);
}

TEST_F(GpuTest, ProductsAreFloat32UnlessTf32IsAskedFor) {
  constexpr int kSide = 256;              // Large enough for cuBLAS to want the tensor cores.
  constexpr float kValue = 1 + 0x1p-13F;  // TF32 rounds this to 1.
  const auto product = [](const GpuOptions& options) {
    const std::unique_ptr<Backend> gpu = MakeGpuBackend(options);
    Trial t(*gpu, {kSide, kSide});
    const op::Gemm gemm{.a = t.Input(kSide, kSide, kValue, kValue),
                        .b = t.Input(kSide, kSide, 1, 1),
                        .c = t.Output()};
    t.Run(gemm);
    return gpu->Download(gemm.c)[0];
  };
  EXPECT_EQ(product({}), kSide * kValue);
  EXPECT_NEAR(product({.tf32 = true}), kSide * kValue, kSide * 1e-3);
}

TEST_F(GpuTest, Bf16ProductsRoundTheirInputsAndSumInFloat32) {
  const std::unique_ptr<Backend> gpu = MakeGpuBackend({.bf16 = true});
  Trial t(*gpu, {5, 12});
  constexpr int kDepth = 301;  // The sum needs more bits than a bfloat16 has.
  constexpr float kValue = 1 + 0x1p-7F + 0x1p-10F;
  for (const bool transposed : {false, true}) {
    for (const Matrix& bias : {Matrix(), t.Input(1, 12, 2, 2)}) {
      const op::Gemm gemm{
          .a = transposed ? t.Input(kDepth, 5, kValue, kValue) : t.Input(5, kDepth, kValue, kValue),
          .transpose_a = transposed,
          .b = transposed ? t.Input(kDepth, 12, 1, 1) : t.Input(12, kDepth, 1, 1),
          .transpose_b = !transposed,
          .c = t.Output(),
          .epilogue = {.bias = bias}};
      t.Run(gemm);
      EXPECT_THAT(gpu->Download(gemm.c), testing::Each(kDepth * (1 + 0x1p-7F) + (bias ? 2 : 0)));
    }
  }
}

TEST_F(GpuTest, AFrequentIdGetsTheSumOfAllItsGradients) {
  std::vector<int32_t> ids(1000, 7);
  for (size_t i = 0; i < ids.size(); i += 10) ids[i] = i % 20 == 0 ? 3 : 9;
  const SparseRows dtable{Blank(1, 1, DType::kInt32), Blank(1003, 1, DType::kInt32),
                          Blank(1003, 1)};
  op::LookupBackward backward{.bags = {.ids = Make(1000, 1, ids)},
                              .dy = Make(1000, 1, std::vector<float>(1000, 1)),
                              .dtable = dtable};
  Run(backward);
  backward.mode = WriteMode::kAdd;
  Run(backward);
  EXPECT_THAT(Read<int32_t>(dtable.rows.Rows(0, 3)), testing::ElementsAre(3, 7, 9));
  EXPECT_THAT(Read(dtable.values.Rows(0, 3)), testing::ElementsAre(100, 1800, 100));
}

TEST_F(GpuTest, ASparseGradientHasTheSameBitsEachRun) {
  const auto gradient = [&] {
    Trial t(backend(), {2000, 5});
    const SparseRows dtable{t.Output(1, 1, DType::kInt32), t.Output(2000, 1, DType::kInt32),
                            t.Output()};
    t.Run(op::LookupBackward{.bags = {.ids = t.Of(2000, 1, t.RandomIds(2000, 0, 300))},
                             .dy = t.Input(),
                             .dtable = dtable});
    return std::pair(Read<int32_t>(dtable.rows), Read<int32_t>(dtable.values));
  };
  const auto first = gradient();
  for (int run = 0; run < 4; ++run) EXPECT_TRUE(gradient() == first);
}

TEST_F(GpuTest, BothSamplersDrawTheIdsOfTheCpu) {
  const auto draw = [](const std::unique_ptr<Backend>& sampler, const SamplingOptions& options) {
    Trial t(*sampler, {40, 300});
    std::vector<float> weights = t.RandomFloats(t.rows() * t.cols(), -100, 3);
    for (float& weight : weights) weight = std::exp(weight);  // From subnormal to 20.
    const Matrix ids = t.Output(t.rows(), 1, DType::kInt32);
    t.Run(op::SampleIds{
        {3, t.Of<int64_t>(1, 1, {9})}, options, t.Of(t.rows(), t.cols(), weights), ids});
    return sampler->Download<int32_t>(ids);
  };
  for (const SamplingOptions& options :
       {SamplingOptions{}, SamplingOptions{80, 0, 1}, SamplingOptions{5, 40, 0.9F}}) {
    const std::vector<int32_t> expected = draw(MakeCpuBackend(1), options);
    EXPECT_EQ(draw(MakeGpuBackend(), options), expected);
    EXPECT_EQ(draw(MakeWithDeviceSampler(), options), expected);
  }
}

}  // namespace
}  // namespace paddle_lite
