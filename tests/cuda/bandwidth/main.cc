// gpu_bandwidth: prints, as JSON, how near row_l2_norm and lookup come to the card's copy
// bandwidth.

#include <cuda_runtime.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <random>

#include "base/check.h"
#include "paddle_lite/model/backends.h"
#include "paddle_lite/training/stopwatch.h"

namespace paddle_lite {
namespace {

// 512 MiB a matrix, far more than any card's cache.
constexpr int64_t kRows = 1 << 19;
constexpr int64_t kCols = 256;

// Each action reads one matrix and writes another.
double GigabytesPerSecond(const std::function<void()>& action) {
  constexpr int kRepeats = 20;
  const auto seconds_for = [&](int repeats) {
    const Stopwatch clock;
    for (int i = 0; i < repeats; ++i) action();
    Require(cudaDeviceSynchronize() == cudaSuccess, "the GPU failed");
    return clock.seconds();
  };
  seconds_for(2);
  return 2e-9 * kRepeats * kRows * kCols * sizeof(float) / seconds_for(kRepeats);
}

void MeasureBandwidth() {
  const std::unique_ptr<Backend> gpu = MakeBackend({.use_gpu = true});
  const OwnedMatrix x = gpu->NewMatrix(kRows, kCols);
  const OwnedMatrix y = gpu->NewMatrix(kRows, kCols);
  const OwnedMatrix norms = gpu->NewMatrix(kRows, 1);
  const OwnedMatrix ids = gpu->NewMatrix(kRows, 1, DType::kInt32);
  std::vector<int32_t> order(kRows);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, std::mt19937());
  gpu->Upload(order, ids.matrix);
  gpu->Run(op::FillUniform{.y = x.matrix});
  gpu->Wait();

  const double copy = GigabytesPerSecond([&] {
    Require(cudaMemcpyAsync(y.memory.get(), x.memory.get(), x.matrix.bytes(),
                            cudaMemcpyDeviceToDevice) == cudaSuccess,
            "the copy failed");
  });
  const double norm = GigabytesPerSecond(
      [&] { gpu->Run(op::L2Normalize{.x = x.matrix, .y = y.matrix, .norms = norms.matrix}); });
  const double lookup =
      GigabytesPerSecond([&] { gpu->Run(op::Lookup{x.matrix, {.ids = ids.matrix}, y.matrix}); });
  fmt::print(R"({{"copy_gb_per_s": {:.0f}, "row_l2_norm_share": {:.3f}, "lookup_share": {:.3f}}})"
             "\n",
             copy, norm / copy, lookup / copy);
}

}  // namespace
}  // namespace paddle_lite

int main() {
  try {
    paddle_lite::MeasureBandwidth();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
