#include <gmock/gmock.h>

#include <algorithm>
#include <vector>

#include "math/cpu/cpu_backend.h"

namespace paddle_lite {
namespace {

// The attention of 200 steps, fed `chunk` at a time.
std::vector<float> AttendInChunks(int chunk, int threads, int64_t window) {
  constexpr int kSteps = 200;
  constexpr int64_t kSize = 40;
  const std::unique_ptr<Backend> backend = MakeCpuBackend(threads);
  const OwnedMatrix qkv = backend->NewMatrix(kSteps, 10 * kSize);
  backend->Run(op::FillNormal{1, 1, qkv.matrix});
  const OwnedMatrix y = backend->NewMatrix(kSteps, 6 * kSize);
  const OwnedMatrix pages = backend->NewMatrix(4, 2 * KvPages::FloatsPerHead(kSize));
  std::vector<int64_t> addresses(4);
  for (int i = 0; i < 4; ++i) addresses[i] = reinterpret_cast<int64_t>(pages.matrix.Row(i));
  for (int32_t past = 0; past < kSteps; past += chunk) {
    std::vector<int32_t> offsets = {0, std::min(chunk, kSteps - past)};
    const Matrix rows = qkv.matrix.Rows(past, offsets[1]);
    backend->Run(op::AttendWithKvCache{
        {.sequences = {{offsets.data(), 1, 2, DType::kInt32, Device::kCpu}, offsets, past},
         .heads = 6,
         .causal = true,
         .queries = rows.Columns(0, 6 * kSize),
         .keys = rows.Columns(6 * kSize, 2 * kSize),
         .values = rows.Columns(8 * kSize, 2 * kSize),
         .y = y.matrix.Rows(past, offsets[1]),
         .window = window},
        {{addresses.data(), 1, 4, DType::kInt64, Device::kCpu}}});
  }
  return backend->Download(y.matrix);
}

TEST(KvCacheTest, AStepsBitsDependNeitherOnTheChunksNorOnTheThreads) {
  for (const int64_t window : {0, 70}) {
    const std::vector<float> one_by_one = AttendInChunks(1, 1, window);
    EXPECT_TRUE(AttendInChunks(200, 2, window) == one_by_one);
    EXPECT_TRUE(AttendInChunks(37, 3, window) == one_by_one);
  }
}

}  // namespace
}  // namespace paddle_lite
