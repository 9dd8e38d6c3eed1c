#include "math/cpu/packed_weight_cache.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <array>
#include <memory>
#include <thread>
#include <vector>

#include "math/cpu/cpu_backend.h"
#include "tests/math/cases/trial.h"

namespace paddle_lite {
namespace {

using cpu::PackedWeightCache;

// The back end without a cache is compared with the reference elsewhere. These tests expect the
// same bits with one, on each instruction set.
class PackedWeightCacheTest : public testing::TestWithParam<int64_t> {
 protected:
  static std::unique_ptr<Backend> NewBackend(int threads,
                                             std::shared_ptr<PackedWeightCache> cache) {
    hwy::SetSupportedTargetsForTest(GetParam());
    std::unique_ptr<Backend> backend = MakeCpuBackend(threads, std::move(cache));
    hwy::SetSupportedTargetsForTest(0);
    return backend;
  }

  static std::shared_ptr<PackedWeightCache> CacheOf(const Matrix& weight,
                                                    int64_t budget = 1 << 30) {
    return std::make_shared<PackedWeightCache>(std::array{weight}, budget);
  }

  static std::vector<float> Product(Backend& backend, const Matrix& a, const Matrix& b) {
    const OwnedMatrix c = backend.NewMatrix(a.rows(), b.rows());
    backend.Run(op::Gemm{.a = a, .b = b, .transpose_b = true, .c = c.matrix, .constant_b = true});
    return backend.Download(c.matrix);
  }

  Backend& plain() { return *plain_; }
  Matrix Random(int64_t rows, int64_t cols) { return operands_.Input(rows, cols); }

 private:
  std::unique_ptr<Backend> plain_ = NewBackend(1, nullptr);
  Trial operands_{*plain_, {}};
};

TEST_P(PackedWeightCacheTest, ProductsAreUnchangedWithOrWithoutRoom) {
  const Matrix weight = Random(201, 401);
  const Matrix x = Random(50, 401);
  const std::vector<float> expected = Product(plain(), x, weight);
  for (const int64_t budget : {0, 1 << 30}) {
    const auto cache = CacheOf(weight, budget);
    for (const int threads : {3, 1})
      EXPECT_EQ(Product(*NewBackend(threads, cache), x, weight), expected);
    EXPECT_EQ(cache->packed_bytes() > 0, budget > 0);
  }
}

TEST_P(PackedWeightCacheTest, ARowDoesNotDependOnTheRestOfItsBatch) {
  const Matrix weight = Random(70, 400);
  const Matrix x = Random(700, 400);
  const std::unique_ptr<Backend> backend = NewBackend(2, CacheOf(weight));
  const std::vector<float> all = Product(*backend, x, weight);
  EXPECT_EQ(Product(*backend, x.Rows(699, 1), weight), std::vector(all.end() - 70, all.end()));
}

TEST_P(PackedWeightCacheTest, ThreadsShareOnePackedCopy) {
  const Matrix weight = Random(128, 64);
  const Matrix x = Random(20, 64);
  const std::vector<float> expected = Product(plain(), x, weight);
  const auto cache = CacheOf(weight);
  const std::array backends = {NewBackend(1, cache), NewBackend(1, cache), NewBackend(2, cache)};
  {
    std::vector<std::jthread> threads;
    threads.reserve(backends.size());
    for (const std::unique_ptr<Backend>& backend : backends)
      threads.emplace_back([&] { EXPECT_EQ(Product(*backend, x, weight), expected); });
  }
  EXPECT_EQ(cache->packed_bytes(), weight.bytes());
}

TEST_P(PackedWeightCacheTest, OnlyAWholeWeightIsKept) {
  const Matrix weight = Random(32, 16);
  const Matrix x = Random(20, 16);
  const auto cache = CacheOf(weight);
  const std::unique_ptr<Backend> backend = NewBackend(1, cache);
  Product(*backend, x, weight.Rows(0, 16));
  Product(*backend, x, Random(32, 16));
  EXPECT_EQ(cache->packed_bytes(), 0);
}

TEST_P(PackedWeightCacheTest, ConvolutionsAreUnchanged) {
  const op::Window threes{{5, 3, 1, 1}, {7, 3, 1, 1}};
  const op::Window strided{{5, 3, 2, 1}, {7, 3, 2, 1}};
  // Winograd with filters that fit in the cache and that do not, im2col, groups and depthwise.
  for (const op::ConvShape& shape : {op::ConvShape{threes, 9, 5},
                                     {threes, 100, 90},
                                     {strided, 130, 120},
                                     {threes, 4, 6, 2},
                                     {threes, 7, 7, 7}}) {
    const Matrix weight = Random(shape.out_channels, shape.fan_in());
    const auto cache = CacheOf(weight);
    for (const int threads : {3, 1}) {  // The scales differ from one call to the next.
      op::Conv conv{shape,
                    Random(2, shape.window.pixels() * shape.in_channels),
                    weight,
                    Random(2, shape.window.outputs() * shape.out_channels),
                    {.scales = Random(1, shape.out_channels)}};
      plain().Run(conv);
      const std::vector<float> expected = plain().Download(conv.y);
      conv.y = Random(conv.y.rows(), conv.y.cols());
      NewBackend(threads, cache)->Run(conv);
      EXPECT_EQ(plain().Download(conv.y), expected);
    }
    EXPECT_GE(cache->packed_bytes(), weight.bytes());
  }
}

INSTANTIATE_TEST_SUITE_P(, PackedWeightCacheTest,
                         testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

}  // namespace
}  // namespace paddle_lite
