// Prints the limits that quantised models meet: one core's best rate of int8 dot products, and the
// rate at which two threads read memory. Build it with `g++ -std=c++20 -O2 -march=native`.

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <span>
#include <thread>

namespace {

using Line = int32_t __attribute__((vector_size(64)));

// They are volatile so that the compiler can neither foresee nor drop the work.
volatile int32_t source = 1;
thread_local volatile int32_t sink = 0;

template <typename Body>
double BestSeconds(int runs, const Body& body) {
  double best = 1e9;
  for (int run = 0; run < runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    body();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    best = std::min(best, taken.count());
  }
  return best;
}

// AddDots adds to each 32-bit lane the dot product of four bytes with four others.
#if defined(__AVX512VNNI__)
using Lanes = Line;

Lanes AddDots(Lanes sums, Lanes bytes) {
  const auto raw = reinterpret_cast<__m512i>(bytes);
  return reinterpret_cast<Lanes>(_mm512_dpbusd_epi32(reinterpret_cast<__m512i>(sums), raw, raw));
}
#elif defined(__AVX2__)
using Lanes = int32_t __attribute__((vector_size(32)));

Lanes AddDots(Lanes sums, Lanes bytes) {
  auto raw = reinterpret_cast<__m256i>(bytes);
  asm volatile("" : "+x"(raw));  // The product would otherwise be computed only once.
  return sums + reinterpret_cast<Lanes>(
                    _mm256_madd_epi16(_mm256_maddubs_epi16(raw, raw), _mm256_set1_epi16(1)));
}
#endif

void PrintDotProductRate() {
#ifdef __AVX2__
  constexpr int kChains = 12;
  constexpr int kRounds = 1'000'000;
  const double seconds = BestSeconds(100, [] {
    const Lanes bytes = Lanes{} + source;
    std::array<Lanes, kChains> sums{};
    for (Lanes& sum : sums) sum += source;
    for (int round = 0; round < kRounds; ++round) {
#pragma GCC unroll 12
      for (Lanes& sum : sums) sum = AddDots(sum, bytes);
    }
    for (const Lanes& sum : sums) sink = sum[0];
  });
  std::cout << 2e-9 * sizeof(Lanes) * kChains * kRounds / seconds << " int8 GOP/s on one core\n";
#else
  std::cout << "the int8 rate is measured only with AVX2 or AVX-512 VNNI\n";
#endif
}

// It prefetches, and reads four streams, since a plain loop leaves some of a core's bandwidth
// unused.
void ReadLines(std::span<const Line> lines) {
  constexpr size_t kLinesAhead = 128;
  const size_t part = lines.size() / 4;
  int32_t sum = 0;
  for (size_t i = 0; i < part; ++i) {
    for (size_t at = i; at < lines.size(); at += part) {
      __builtin_prefetch(&lines[std::min(at + kLinesAhead, lines.size() - 1)], 0, 2);
      sum += lines[at][0];  // That fetches the whole cache line.
    }
  }
  sink = sum;
}

void PrintReadRate(size_t megabytes) {
  const size_t bytes = megabytes << 20;
  void* memory = std::aligned_alloc(2 << 20, bytes);
  madvise(memory, bytes, MADV_HUGEPAGE);
  const std::span lines(static_cast<Line*>(memory), bytes / sizeof(Line));
  std::fill(lines.begin(), lines.end(), Line{} + source);
  constexpr int kPasses = 4;
  const auto read_half = [&](size_t half) {
    for (int pass = 0; pass < kPasses; ++pass)
      ReadLines(lines.subspan(half * lines.size() / 2, lines.size() / 2));
  };
  const double seconds = BestSeconds(12, [&] {
    const std::jthread other(read_half, 1);
    read_half(0);
  });
  std::cout << 1e-9 * kPasses * static_cast<double>(bytes) / seconds << " GB/s reading "
            << megabytes << " MiB on two threads\n";
  std::free(memory);
}

}  // namespace

int main() {
  PrintDotProductRate();
  for (const size_t megabytes : {80, 140, 520}) PrintReadRate(megabytes);
}
