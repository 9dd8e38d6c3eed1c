// Prints one core's best rate of fused multiply-adds, in GFLOP/s. compare.py builds and runs it.

#include <algorithm>
#include <array>
#include <chrono>
#include <iostream>

namespace {

#ifdef __AVX512F__
constexpr int kLanes = 16;
#else
constexpr int kLanes = 8;
#endif
using Vector = float __attribute__((vector_size(kLanes * sizeof(float))));

constexpr int kChains = 12;  // Enough to hide the latency, and few enough to stay in registers.
constexpr int kRounds = 1'000'000;

// They are volatile so that the compiler can neither foresee nor drop the work.
volatile float source = 0.5F;
volatile float sink = 0;

double SecondsOfOneRun() {
  const auto start = std::chrono::steady_clock::now();
  const Vector factor = Vector{} + source;
  std::array<Vector, kChains> sums{};
  for (Vector& sum : sums) sum += source;
  for (int round = 0; round < kRounds; ++round) {
#pragma GCC unroll 12
    for (Vector& sum : sums) sum = sum * factor + factor;
  }
  for (const Vector& sum : sums) sink = sum[0] + sum[kLanes - 1];
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

int main() {
  double best = SecondsOfOneRun();
  for (int run = 0; run < 200; ++run) best = std::min(best, SecondsOfOneRun());
  std::cout << 2e-9 * kLanes * kChains * kRounds / best << '\n';
}
