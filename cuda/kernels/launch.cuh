// Launchers for kernels whose threads do not cooperate. A body is a __device__ lambda that captures
// by value.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cuda/context.h"
#include "cuda/kernels/quad.cuh"

namespace paddle_lite::gpu {

inline constexpr int kWarpThreads = 32;
inline constexpr int kBlockThreads = 256;
// A multiprocessor has to hold this many blocks. Without the bound, ptxas spills registers to make
// room for more.
inline constexpr int kLeastResidentBlocks = 2;

// A block's shared memory: as many bytes as its launch asked for.
extern __shared__ Quad shared_memory[];

// The grid may have fewer than `blocks` blocks, so the kernel must use a grid-stride loop.
template <typename... Parameters>
void Launch(const Context& context, int64_t blocks, size_t shared_bytes,
            void (*kernel)(Parameters...), const std::type_identity_t<Parameters>&... arguments) {
  static_assert((sizeof(Parameters) + ...) <= 4000, "kernel parameters are limited to 4 KiB");
  if (blocks == 0) return;
  cudaLaunchConfig_t config{};
  config.gridDim.x = static_cast<unsigned>(std::min(blocks, context.most_blocks()));
  config.blockDim.x = kBlockThreads;
  config.gridDim.y = config.gridDim.z = config.blockDim.y = config.blockDim.z = 1;
  config.dynamicSmemBytes = shared_bytes;
  config.stream = context.stream().get();
  const CardScope scope(context.stream().card());
  Check(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
}

__device__ inline int64_t ThreadInGrid() {
  return int64_t{blockIdx.x} * kBlockThreads + threadIdx.x;
}
__device__ inline int64_t ThreadsInGrid() { return int64_t{gridDim.x} * kBlockThreads; }

// Without __grid_constant__, each thread would copy a body whose captures it indexes.
template <typename Body>
__global__ void __launch_bounds__(kBlockThreads, kLeastResidentBlocks)
    ItemsKernel(int64_t count, const __grid_constant__ Body body) {
  for (int64_t item = ThreadInGrid(); item < count; item += ThreadsInGrid()) body(item);
}

// Calls body(0) to body(count - 1).
template <typename Body>
void ForItems(const Context& context, int64_t count, const Body& body) {
  Launch(context, DivideRoundingUp(count, kBlockThreads), 0, ItemsKernel<Body>, count, body);
}

// Calls body(row, col) for each single value of a matrix of this shape.
template <typename Body>
void ForValues(const Context& context, int64_t rows, int64_t cols, const Body& body) {
  ForItems(context, rows * cols,
           [body, cols] __device__(int64_t item) { body(item / cols, item % cols); });
}

// Calls body(row, chunk) for all of a matrix of this shape. Neighbouring threads get neighbouring
// chunks, so that a warp's accesses coalesce.
template <typename Body>
void ForElements(const Context& context, int64_t rows, int64_t cols, const Body& body) {
  const int64_t chunks = ChunksIn(cols);
  ForItems(context, rows * chunks, [body, chunks, cols] __device__(int64_t item) {
    body(item / chunks, Chunk(item % chunks, cols));
  });
}

template <typename Body>
void ForElements(const Context& context, const Matrix& matrix, const Body& body) {
  ForElements(context, matrix.rows(), matrix.cols(), body);
}

inline void FillMatrix(const Context& context, const Matrix& y, float value) {
  ForElements(context, y,
              [y, value] __device__(int64_t row, Chunk chunk) { chunk.Store(value, y.Row(row)); });
}

}  // namespace paddle_lite::gpu
