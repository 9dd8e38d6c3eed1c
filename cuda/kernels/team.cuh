// Launchers for kernels in which a team of threads cooperates on each item, such as a row
// reduction.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "cuda/kernels/launch.cuh"

namespace paddle_lite::gpu {

// A cooperative group: an aligned, power-of-two part of a warp, or a whole block. All its threads
// must make the same calls to it. Reductions have a fixed order, so results are deterministic.
class Team {
 public:
  static constexpr int kWarps = kBlockThreads / kWarpThreads;

  // Short rows get part of a warp, so that no thread is idle. Only long rows repay a block's
  // barriers.
  static int SizeFor(int64_t items) {
    if (items > kBlockThreads) return kBlockThreads;
    return static_cast<int>(std::bit_ceil<uint64_t>(std::min<int64_t>(items, kWarpThreads)));
  }

  __device__ explicit Team(int size) : size_(size), rank_(threadIdx.x & (size - 1)) {}

  __device__ int rank() const { return rank_; }
  // True for exactly one thread, which writes the team's result.
  __device__ bool leads() const { return rank_ == 0; }

  // Distributes body(begin) to body(end - 1) over the threads.
  template <typename Body>
  __device__ void ForEach(int64_t begin, int64_t end, const Body& body) const {
    for (int64_t i = begin + rank_; i < end; i += size_) body(i);
  }

  // Distributes a row's chunks over the threads. A chunk always goes to the same thread.
  template <typename Body>
  __device__ void ForChunks(int64_t cols, const Body& body) const {
    ForEach(0, ChunksIn(cols), [&](int64_t number) { body(Chunk(number, cols)); });
  }

  // A barrier, after which each thread sees what the others have written.
  __device__ void Sync() const {
    if (size_ > kWarpThreads) {
      __syncthreads();
    } else {
      __syncwarp(WarpMask());
    }
  }

  // Reduces one value from each thread, and returns the result to all of them.
  template <typename T, typename Combine>
  __device__ T Reduce(T value, const Combine& combine) const {
    for (int distance = 1; distance < size_ && distance < kWarpThreads; distance *= 2) {
      value = combine(value, __shfl_xor_sync(WarpMask(), value, distance));
    }
    if (size_ <= kWarpThreads) return value;

    T* of_warps = reinterpret_cast<T*>(shared_memory);
    if (rank_ % kWarpThreads == 0) of_warps[rank_ / kWarpThreads] = value;
    __syncthreads();
    value = of_warps[0];
    for (int warp = 1; warp < kWarps; ++warp) value = combine(value, of_warps[warp]);
    __syncthreads();  // The next reduction writes to the same place.
    return value;
  }

  template <typename T>
  __device__ T SumOf(T value) const {
    return Reduce(value, [](T a, T b) { return a + b; });
  }
  __device__ float MaxOf(float value) const {
    return Reduce(value, [](float a, float b) { return fmaxf(a, b); });
  }

  // term(begin) + ... + term(end - 1), in the type of a term.
  template <typename Term>
  __device__ auto Sum(int64_t begin, int64_t end, const Term& term) const {
    decltype(term(begin)) sum = 0;
    ForEach(begin, end, [&](int64_t i) { sum += term(i); });
    return SumOf(sum);
  }

  // The sum of the quads term(chunk) over a row.
  template <typename Term>
  __device__ float SumRow(int64_t cols, const Term& term) const {
    return Sum(0, ChunksIn(cols), [&](int64_t number) {
      const Chunk chunk(number, cols);
      return SumOfLanes(chunk.Padded(term(chunk), 0));
    });
  }

  template <typename Term>
  __device__ float MeanOfRow(int64_t cols, const Term& term) const {
    return SumRow(cols, term) / static_cast<float>(cols);
  }

  __device__ float Dot(const float* a, const float* b, int64_t cols) const {
    return SumRow(cols, [=](Chunk chunk) { return chunk.Load(a) * chunk.Load(b); });
  }

  __device__ double SquaredNorm(const float* x, int64_t cols) const {
    return Sum(0, ChunksIn(cols),
               [=](int64_t number) { return SumOfSquares(Chunk(number, cols).Load(x)); });
  }

  // The maximum of a row. It ignores NaN, which still reaches the caller's result through x itself.
  __device__ float Largest(const float* x, int64_t cols) const {
    float largest = -INFINITY;
    ForChunks(cols, [&](Chunk chunk) {
      const Quad values = chunk.Padded(chunk.Load(x), -INFINITY);
      for (const float value : values.lanes) largest = fmaxf(largest, value);
    });
    return MaxOf(largest);
  }

 private:
  // The threads of this warp that are in the team.
  __device__ unsigned WarpMask() const {
    if (size_ >= kWarpThreads) return ~0U;
    return ((1U << size_) - 1) << (threadIdx.x % kWarpThreads - rank_);
  }

  int size_;
  int rank_;
};

template <typename Body>
__global__ void __launch_bounds__(kBlockThreads, kLeastResidentBlocks)
    TeamsKernel(int64_t count, int team_size, const __grid_constant__ Body body) {
  const Team team(team_size);
  const int64_t teams = ThreadsInGrid() / team_size;
  for (int64_t item = ThreadInGrid() / team_size; item < count; item += teams) body(team, item);
}

// Calls body(team, 0) to body(team, count - 1), each on all the threads of a team.
template <typename Body>
void ForTeams(const Context& context, int64_t count, int team_size, const Body& body) {
  Launch(context, DivideRoundingUp(count * team_size, kBlockThreads), Team::kWarps * sizeof(double),
         TeamsKernel<Body>, count, team_size, body);
}

// Calls body(team, row) for each row of `matrix`.
template <typename Body>
void ForRows(const Context& context, const Matrix& matrix, const Body& body) {
  ForTeams(context, matrix.rows(), Team::SizeFor(ChunksIn(matrix.cols())), body);
}

}  // namespace paddle_lite::gpu
