// Deterministic column sums of a matrix.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cuda/kernels/launch.cuh"

namespace paddle_lite::gpu {

// A block covers a strip of columns 128 bytes wide, kStripRows rows at a time.
inline constexpr int kStripChunks = 8;
inline constexpr int kStripRows = kBlockThreads / kStripChunks;

// The sum of term(row) over some rows of a block's strip. Only the first kStripChunks threads get
// it.
template <typename Term>
__device__ Quad SumStrip(int64_t begin, int64_t end, const Term& term) {
  const int row_in_strip = threadIdx.x / kStripChunks;
  Quad sum = 0.0F;
  for (int64_t row = begin + row_in_strip; row < end; row += kStripRows) sum = sum + term(row);
  shared_memory[threadIdx.x] = sum;
  __syncthreads();
  for (int other = 1; other < kStripRows && row_in_strip == 0; ++other)
    sum = sum + shared_memory[other * kStripChunks + threadIdx.x];
  __syncthreads();  // The next call writes to the same place.
  return sum;
}

// Whether this block is the last of `blocks` to get here. It then sees what the others have
// written.
__device__ inline bool IsLastToArrive(unsigned* counter, int64_t blocks) {
  __threadfence();
  __syncthreads();
  // The counter wraps to 0 with the last block.
  const auto last = static_cast<unsigned>(blocks - 1);
  return __syncthreads_or(threadIdx.x == 0 && atomicInc(counter, last) == last) != 0;
}

// A block sums one band of rows of one strip, into that row of `bands`. The last block of a strip
// adds up its bands, always in the same order.
template <typename Term>
__global__ void __launch_bounds__(kBlockThreads, kLeastResidentBlocks)
    SumColumnsKernel(int64_t rows, Matrix bands, unsigned* counters, Destination sums,
                     const __grid_constant__ Term term) {
  const int64_t chunks = ChunksIn(sums.cols());
  const int64_t strips = DivideRoundingUp(chunks, kStripChunks);
  const int64_t band_rows = DivideRoundingUp(rows, bands.rows());
  for (int64_t tile = blockIdx.x; tile < bands.rows() * strips; tile += gridDim.x) {
    const int64_t band = tile / strips;
    const int64_t number = tile % strips * kStripChunks + threadIdx.x % kStripChunks;
    const Chunk chunk(number, sums.cols());
    const bool is_inside = number < chunks;
    const bool writes = is_inside && threadIdx.x < kStripChunks;
    Quad sum = SumStrip(band * band_rows, is_inside ? std::min(rows, (band + 1) * band_rows) : 0,
                        [&](int64_t row) { return term(row, chunk); });
    if (bands.rows() > 1) {
      if (writes) *reinterpret_cast<Quad*>(bands.Row(band) + chunk.start()) = sum;
      if (!IsLastToArrive(counters + tile % strips, bands.rows())) continue;
      __threadfence();
      sum = SumStrip(0, is_inside ? bands.rows() : 0, [&](int64_t row) {
        // A volatile read goes past this multiprocessor's own cache.
        const volatile float* values = bands.Row(row) + chunk.start();
        return EachLane([&](int lane) { return values[lane]; });
      });
    }
    if (writes) chunk.Write(sum, sums, 0);
  }
}

// Calls term(row, chunk) once for each chunk of `rows` rows, and writes the sums of the columns to
// `sums`. A tall matrix is summed in bands, to give more blocks work. Uses the scratch memory.
template <typename Term>
void SumColumns(Context& context, int64_t rows, const Destination& sums, const Term& term) {
  constexpr int64_t kRowsInBand = 256;
  const int64_t strips = DivideRoundingUp(ChunksIn(sums.cols()), kStripChunks);
  const int64_t count =
      strips > Context::kCounters ? 1 : std::max<int64_t>(1, DivideRoundingUp(rows, kRowsInBand));
  const int64_t cols = RoundUp(sums.cols(), kLanes);
  const Matrix bands(context.Scratch<float>(count > 1 ? count * cols : 0), count, cols,
                     DType::kFloat32, Device::kGpu);
  Launch(context, count * strips, kBlockThreads * sizeof(Quad), SumColumnsKernel<Term>, rows, bands,
         context.counters(), sums, term);
}

}  // namespace paddle_lite::gpu
