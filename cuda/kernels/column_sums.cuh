// Deterministic column sums of a matrix.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cuda/kernels/launch.cuh"

namespace paddle_lite::gpu {

// A block covers a strip of columns 128 bytes wide, kStripRows rows at a time.
inline constexpr int kStripChunks = 8;
inline constexpr int kStripRows = kBlockThreads / kStripChunks;

// The rows are split into bands, and row i of `sums` gets the column sums of band i. A block
// handles one strip of one band.
template <typename Term>
__global__ void __launch_bounds__(kBlockThreads)
    SumBandsKernel(int64_t rows, int64_t band_rows, Destination sums,
                   const __grid_constant__ Term term) {
  const int64_t chunks = ChunksIn(sums.cols());
  const int64_t strips = DivideRoundingUp(chunks, kStripChunks);
  const int row_in_strip = threadIdx.x / kStripChunks;
  for (int64_t tile = blockIdx.x; tile < sums.rows() * strips; tile += gridDim.x) {
    const int64_t band = tile / strips;
    const int64_t number = tile % strips * kStripChunks + threadIdx.x % kStripChunks;
    const Chunk chunk(number, sums.cols());
    const int64_t end = number < chunks ? std::min(rows, (band + 1) * band_rows) : 0;
    Quad sum = 0.0F;
    for (int64_t row = band * band_rows + row_in_strip; row < end; row += kStripRows) {
      sum = sum + term(row, chunk);
    }
    shared_memory[threadIdx.x] = sum;
    __syncthreads();
    if (row_in_strip == 0 && number < chunks) {
      for (int other = 1; other < kStripRows; ++other) {
        sum = sum + shared_memory[other * kStripChunks + threadIdx.x];
      }
      chunk.Write(sum, sums, band);
    }
    __syncthreads();  // The next tile writes to the same place.
  }
}

template <typename Term>
void SumBands(const Context& context, int64_t rows, const Destination& sums, const Term& term) {
  Launch(context, sums.rows() * DivideRoundingUp(ChunksIn(sums.cols()), kStripChunks),
         kBlockThreads * sizeof(Quad), SumBandsKernel<Term>, rows,
         DivideRoundingUp(rows, sums.rows()), sums, term);
}

inline void AddUpBands(const Context& context, const Matrix& bands, const Destination& sums) {
  SumBands(context, bands.rows(), sums,
           [bands] __device__(int64_t band, Chunk chunk) { return chunk.Load(bands.Row(band)); });
}

// Calls term(row, chunk) once for each chunk of `rows` rows, and writes the sums of the columns to
// `sums`. A tall matrix is summed in bands first, to give more blocks work. Uses the scratch
// memory.
template <typename Term>
void SumColumns(Context& context, int64_t rows, const Destination& sums, const Term& term) {
  constexpr int64_t kRowsInBand = 256;
  const int64_t count = DivideRoundingUp(rows, kRowsInBand);
  if (count <= 1) return SumBands(context, rows, sums, term);
  const Matrix bands(context.Scratch<float>(count * sums.cols()), count, sums.cols(),
                     DType::kFloat32, Device::kGpu);
  SumBands(context, rows, bands, term);
  AddUpBands(context, bands, sums);
}

}  // namespace paddle_lite::gpu
