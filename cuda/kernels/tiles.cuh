// Products of 32 x 32 tiles through shared memory, for kernels in which a block handles one tile.
//
// Eight threads share each row of a tile. Thread c of them has its columns c, c + 8, c + 16 and
// c + 24, as the lanes of a quad. All the threads of a block must make the same calls.
#pragma once

#include <cstdint>

#include "cuda/kernels/team.cuh"

namespace paddle_lite::gpu {

inline constexpr int kTileSide = 32;
inline constexpr int kThreadsInTileRow = kTileSide / kLanes;
// A staged row is one quad longer than a tile, so that neighbouring rows start in different banks.
inline constexpr int kStagedRowQuads = kThreadsInTileRow + 1;
inline constexpr int kStagedTileQuads = kTileSide * kStagedRowQuads;

__device__ inline int RowInTile() { return threadIdx.x / kThreadsInTileRow; }
__device__ inline int PlaceInTileRow() { return threadIdx.x % kThreadsInTileRow; }
__device__ inline int ColInTile(int lane) { return PlaceInTileRow() + lane * kThreadsInTileRow; }

// Up to kTileSide rows of some columns of a matrix.
struct TileRows {
  __device__ TileRows(const Matrix& matrix, int64_t first_row, int64_t first_col, int64_t width)
      : first(matrix.Row(first_row) + first_col),
        stride(matrix.stride()),
        count(matrix.rows() - first_row),
        cols(width) {}

  __device__ bool has_own_row() const { return RowInTile() < count; }
  __device__ float* own_row() const { return first + RowInTile() * stride; }

  // Copies the kTileSide columns from `col` on into shared memory, with zeros past the edges.
  __device__ void Stage(int64_t col, Quad* to) const {
    const Chunk chunk(col / kLanes + PlaceInTileRow(), cols);
    to[RowInTile() * kStagedRowQuads + PlaceInTileRow()] =
        has_own_row() ? chunk.Load(own_row()) : Quad(0);
  }

  float* first;
  int64_t stride;
  int64_t count;
  int64_t cols;
};

// This thread's part of a b^T.
__device__ inline Quad TileDots(const TileRows& a, const TileRows& b) {
  Quad* staged_a = shared_memory;
  Quad* staged_b = shared_memory + kStagedTileQuads;
  Quad dots = 0.0F;
  for (int64_t col = 0; col < a.cols; col += kTileSide) {
    a.Stage(col, staged_a);
    b.Stage(col, staged_b);
    __syncthreads();
    for (int i = 0; i < kThreadsInTileRow; ++i) {
      const Quad own = staged_a[RowInTile() * kStagedRowQuads + i];
      dots = dots + EachLane([&](int lane) {
               return SumOfLanes(own * staged_b[ColInTile(lane) * kStagedRowQuads + i]);
             });
    }
    __syncthreads();
  }
  return dots;
}

// Sets each row of `sums` to kept * sums + weights b, given this thread's part of the weights. With
// `is_first`, the sums are not read. A weight of 0 skips its row of b, so that a NaN in one
// sequence stays out of the others.
__device__ inline void AddWeightedRows(Quad weights, const TileRows& b, float kept, bool is_first,
                                       const TileRows& sums) {
  auto* own_weights = reinterpret_cast<float*>(shared_memory + RowInTile() * kStagedRowQuads);
  Quad* staged_b = shared_memory + kStagedTileQuads;
  for (int lane = 0; lane < kLanes; ++lane) own_weights[ColInTile(lane)] = weights[lane];
  for (int64_t col = 0; col < b.cols; col += kTileSide) {
    b.Stage(col, staged_b);
    __syncthreads();
    if (sums.has_own_row()) {
      const Chunk chunk(col / kLanes + PlaceInTileRow(), b.cols);
      Quad sum = is_first ? Quad(0) : chunk.Load(sums.own_row()) * kept;
      for (int row = 0; row < kTileSide; ++row) {
        if (own_weights[row] != 0)
          sum = sum + staged_b[row * kStagedRowQuads + PlaceInTileRow()] * own_weights[row];
      }
      chunk.Store(sum, sums.own_row());
    }
    __syncthreads();
  }
}

template <typename Body>
__global__ void __launch_bounds__(kBlockThreads, kLeastResidentBlocks)
    TilesKernel(int64_t count, const __grid_constant__ Body body) {
  for (int64_t tile = blockIdx.x; tile < count; tile += gridDim.x)
    body(Team(kThreadsInTileRow), tile);
}

// Calls body(the team of a row, 0) to body(the team of a row, count - 1), each on a whole block.
template <typename Body>
void ForTiles(const Context& context, int64_t count, const Body& body) {
  Launch(context, count, sizeof(Quad) * 2 * kStagedTileQuads, TilesKernel<Body>, count, body);
}

}  // namespace paddle_lite::gpu
