// The definitions of packed_matrix-inl.h.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "math/cpu/packed_matrix.cc"
#include <hwy/foreach_target.h>

#include "math/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace paddle_lite::cpu::HWY_NAMESPACE {

#include "math/cpu/packed_matrix-inl.h"

namespace {

// Small products are fastest while the packed values fit in the L2 cache with room to spare.
constexpr int64_t kBestDepth = 256;

int64_t BestCols(int64_t depth) {
  constexpr int64_t kFloatsInCache = kHas32Registers ? 65536 : 32768;
  return RoundUp(kFloatsInCache / std::clamp<int64_t>(depth, 64, kBestDepth), 4 * kFloatsInLine);
}

#if HWY_TARGET != HWY_SCALAR
// Loads four values from every fourth row, as many as fill a vector. Inserting them straight from
// memory takes no shuffle.
template <typename Lanes>
HWY_INLINE hn::Vec<Lanes> LoadFromEveryFourthRow(Lanes lanes, const float* from, int64_t stride) {
  if constexpr (hn::MaxLanes(Lanes()) == 4) {
    return hn::LoadU(lanes, from);
  } else {
    const hn::Half<Lanes> half;
    const auto upper_rows = static_cast<int64_t>(hn::MaxLanes(half));
    return hn::Combine(lanes, LoadFromEveryFourthRow(half, from + upper_rows * stride, stride),
                       LoadFromEveryFourthRow(half, from, stride));
  }
}

// Transposes as many rows of b as a vector has lanes, from `row` on, four columns at a time.
template <typename Lanes>
HWY_INLINE void TransposeRows(Lanes lanes, const Matrix b, int64_t row, float* HWY_RESTRICT panel,
                              int64_t width) {
  for (int64_t k = 0; k + 4 <= b.cols(); k += 4) {
    const auto load = [&](int64_t i) HWY_ATTR {
      return LoadFromEveryFourthRow(lanes, b.Row(row + i) + k, b.stride());
    };
    const auto low02 = hn::InterleaveLower(lanes, load(0), load(2));
    const auto low13 = hn::InterleaveLower(lanes, load(1), load(3));
    const auto high02 = hn::InterleaveUpper(lanes, load(0), load(2));
    const auto high13 = hn::InterleaveUpper(lanes, load(1), load(3));
    float* to = panel + k * width + row;
    hn::Store(hn::InterleaveLower(lanes, low02, low13), lanes, to);
    hn::Store(hn::InterleaveUpper(lanes, low02, low13), lanes, to + width);
    hn::Store(hn::InterleaveLower(lanes, high02, high13), lanes, to + 2 * width);
    hn::Store(hn::InterleaveUpper(lanes, high02, high13), lanes, to + 3 * width);
  }
}
#endif

void PackPlainPanel(const Matrix b, float* HWY_RESTRICT panel) {
  const int64_t width = RoundUp(b.cols(), kLanes);
  for (int64_t k = 0; k < b.rows(); ++k) {
    ForChunks(b.cols(), [=, from = b.Row(k)](auto chunk) HWY_ATTR {
      Chunk<true>{chunk.start}.Store(chunk.Load(from), panel + k * width);
    });
  }
}

void PackTransposedPanel(const Matrix b, float* HWY_RESTRICT panel) {
  const int64_t cols = b.rows();
  const int64_t width = RoundUp(cols, kLanes);
  const int64_t depth = b.cols();
  for (int64_t k = 0; k < depth && width > cols; ++k) {
    Chunk<true>{width - kLanes}.Store(0.0F, panel + k * width);
  }
  int64_t done = 0;
#if HWY_TARGET != HWY_SCALAR
  for (; done + kLanes <= cols; done += kLanes) TransposeRows(Tag(), b, done, panel, width);
  for (; done + 4 <= cols; done += 4)
    TransposeRows(hn::FixedTag<float, 4>(), b, done, panel, width);
#endif
  for (int64_t col = 0; col < cols; ++col) {
    const float* from = b.Row(col);
    for (int64_t k = col < done ? depth / 4 * 4 : 0; k < depth; ++k) {
      panel[k * width + col] = from[k];
    }
  }
}

template <int64_t kRows, int64_t kVectors>
HWY_NOINLINE void MicroKernel(const Tile& tile) {
  Real sums[kRows][kVectors];
  HWY_UNROLL(8) for (auto& row : sums) { HWY_UNROLL(4) for (Real& sum : row) sum = 0.0F; }
  const float* a = tile.a;
  const float* panel = tile.panel;
  const bool prefetches = tile.next_b != nullptr;
  for (int64_t r = 0; prefetches && r < kRows; ++r) {
    for (int64_t col = 0; col < kVectors * kLanes; col += kFloatsInLine)
      __builtin_prefetch(tile.c + r * tile.c_stride + col, /*rw=*/1, /*locality=*/2);
  }
  for (int64_t k = 0; k < tile.depth;) {
    int64_t end = tile.depth;
    if (prefetches && (tile.next_a != nullptr || !tile.next_b->done())) {
      end = std::min(end, k + BlockPrefetcher::kDepthPerFetch);
      tile.next_b->FetchSome();
      for (int64_t r = 0; tile.next_a != nullptr && r < kRows; ++r)
        __builtin_prefetch(tile.next_a + r * tile.a_row_step + k, /*rw=*/0, /*locality=*/2);
    }
    // Unrolling over the depth only adds code: it is no faster on an Ice Lake Xeon.
    HWY_UNROLL(1) for (; k < end; ++k, a += tile.a_depth_step, panel += tile.panel_width) {
      Real b[kVectors];
      HWY_UNROLL(4)
      for (int64_t v = 0; v < kVectors; ++v) b[v] = hn::Load(Tag(), panel + v * kLanes);
      HWY_UNROLL(8) for (int64_t r = 0; r < kRows; ++r) {
        const Real factor = a[r * tile.a_row_step];
        HWY_UNROLL(4)
        for (int64_t v = 0; v < kVectors; ++v) sums[r][v] = MulAdd(factor, b[v], sums[r][v]);
      }
    }
  }
  const Tile out = tile;
  constexpr int64_t kLast = (kVectors - 1) * kLanes;
  HWY_UNROLL(8) for (int64_t r = 0; r < kRows; ++r) {
    float* c = out.c + r * out.c_stride;
    HWY_UNROLL(4) for (int64_t v = 0; v + 1 < kVectors; ++v) {
      Chunk<true>{v * kLanes}.Write(sums[r][v], c, out.add);
    }
    if (out.cols == kVectors * kLanes) {
      Chunk<true>{kLast}.Write(sums[r][kVectors - 1], c, out.add);
    } else {
      Chunk<false>{kLast, out.cols - kLast}.Write(sums[r][kVectors - 1], c, out.add);
    }
  }
}

// Selects the micro-kernel that fits a tile, which may be smaller at the edge of c.
template <int64_t kRows = kTileRows, int64_t kVectors = kTileVectors>
HWY_INLINE void MultiplyTileOfSize(int64_t rows, const Tile& tile) {
  if constexpr (kRows > 1 && kVectors == kTileVectors) {
    if (rows < kRows) return MultiplyTileOfSize<kRows - 1, kVectors>(rows, tile);
  }
  if constexpr (kVectors > 1) {
    if (tile.cols <= (kVectors - 1) * kLanes) {
      return MultiplyTileOfSize<kRows, kVectors - 1>(rows, tile);
    }
  }
  MicroKernel<kRows, kVectors>(tile);
}

constexpr int64_t kDots = 4;

// Writes the horizontal sums of four vectors. Doing them together takes a third of the shuffles.
HWY_INLINE void WriteSumsOfLanes(const Real (&sums)[kDots], int64_t count, float* to, bool add) {
#if HWY_TARGET == HWY_SCALAR
  for (int64_t i = 0; i < count; ++i) to[i] = SumOfLanes(sums[i]) + (add ? to[i] : 0);
#else
  const auto merge = [](Real a, Real b) HWY_ATTR {
    return Real(hn::InterleaveLower(Tag(), a.lanes, b.lanes)) +
           Real(hn::InterleaveUpper(Tag(), a.lanes, b.lanes));
  };
  HWY_ALIGN float lanes[kLanes];  // Lane i holds a part of sum i % 4.
  hn::Store(merge(merge(sums[0], sums[2]), merge(sums[1], sums[3])).lanes, Tag(), lanes);
  const hn::FixedTag<float, kDots> four;
  auto total = hn::Load(four, lanes);
  for (int64_t at = kDots; at < kLanes; at += kDots)
    total = hn::Add(total, hn::Load(four, lanes + at));
  if (count == kDots)
    return hn::StoreU(add ? hn::Add(total, hn::LoadU(four, to)) : total, four, to);
  hn::Store(total, four, lanes);
  for (int64_t i = 0; i < count; ++i) to[i] = lanes[i] + (add ? to[i] : 0);
#endif
}

// Dot products of kRows rows of a with four rows of b, so that each load serves several sums.
template <int64_t kRows>
HWY_INLINE void MultiplyDots(const Matrix& a, const Matrix& b, const Destination& c, int64_t row,
                             int64_t col) {
  const int64_t count = std::min(kDots, c.cols() - col);
  const float* columns[kDots];
  for (int64_t i = 0; i < kDots; ++i) columns[i] = b.Row(col + std::min(i, count - 1));
  Real sums[kRows][kDots];
  HWY_UNROLL(4) for (auto& of_row : sums) { HWY_UNROLL(4) for (Real& sum : of_row) sum = 0.0F; }
  ForChunks(a.cols(), [&](auto chunk) HWY_ATTR {
    Real loaded[kDots];
    HWY_UNROLL(4) for (int64_t i = 0; i < kDots; ++i) loaded[i] = chunk.Load(columns[i]);
    HWY_UNROLL(4) for (int64_t r = 0; r < kRows; ++r) {
      const Real factor = chunk.Load(a.Row(row + r));
      HWY_UNROLL(4)
      for (int64_t i = 0; i < kDots; ++i) sums[r][i] = MulAdd(factor, loaded[i], sums[r][i]);
    }
  });
  HWY_UNROLL(4)
  for (int64_t r = 0; r < kRows; ++r)
    WriteSumsOfLanes(sums[r], count, c.Row(row + r) + col, c.adds());
}

void MultiplyByDots(const Matrix a, const Matrix b, const Destination c) {
  constexpr int64_t kRowsAtOnce = kHas32Registers ? 4 : 2;
  for (int64_t col = 0; col < c.cols(); col += kDots) {
    int64_t row = 0;
    for (; row + kRowsAtOnce <= c.rows(); row += kRowsAtOnce)
      MultiplyDots<kRowsAtOnce>(a, b, c, row, col);
    for (; row < c.rows(); ++row) MultiplyDots<1>(a, b, c, row, col);
  }
}

}  // namespace

void PackPanel(const Matrix& b, bool transposed, float* panel) {
  transposed ? PackTransposedPanel(b, panel) : PackPlainPanel(b, panel);
}

void MultiplyTile(int64_t rows, const Tile& tile) { MultiplyTileOfSize(rows, tile); }

PackedMatrix::PackedMatrix(const Matrix& b, bool transposed, int64_t rows, float* memory)
    : panels_(memory),
      depth_(transposed ? b.cols() : b.rows()),
      cols_(transposed ? b.rows() : b.cols()) {
  if (IsReadInPlace(transposed, rows, depth_)) {
    in_place_ = b;
    return;
  }
  for (int64_t col = 0; col < cols_; col += kPanelCols) {
    const int64_t count = std::min(kPanelCols, cols_ - col);
    PackPanel(transposed ? b.Rows(col, count) : b.Columns(col, count), transposed,
              memory + col * depth_);
  }
}

void PackedMatrix::Multiply(const Matrix& a, const Destination& c, bool transpose_a) const {
  if (in_place_) return MultiplyByDots(a, in_place_, c);
  const int64_t depth = transpose_a ? a.rows() : a.cols();
  const int64_t best_cols = BestCols(depth);
  const int64_t row_tiles = DivideRoundingUp(c.rows(), kTileRows);
  Tile tile{.a_row_step = transpose_a ? 1 : a.stride(),
            .a_depth_step = transpose_a ? a.stride() : 1,
            .c_stride = c.stride()};
  for (int64_t first_col = 0; first_col < c.cols(); first_col += best_cols) {
    const int64_t end_col = std::min(c.cols(), first_col + best_cols);
    for (int64_t k = 0; k == 0 || k < depth; k += kBestDepth) {
      tile.depth = std::min(kBestDepth, depth - k);
      tile.add = k > 0 || c.adds();
      for (int64_t row = 0, left = row_tiles; left > 0; --left) {
        // The tiles get similar heights, since a low one has too few sums to hide FMA latency.
        const int64_t rows = DivideRoundingUp(c.rows() - row, left);
        tile.a = a.Row(0) + row * tile.a_row_step + k * tile.a_depth_step;
        for (int64_t col = first_col; col < end_col; col += kPanelCols) {
          tile.panel_width = RoundUp(std::min(kPanelCols, cols_ - col), kLanes);
          tile.panel = panels_ + col * depth_ + k * tile.panel_width;
          tile.c = c.Row(row) + col;
          tile.cols = std::min(kPanelCols, end_col - col);
          MultiplyTileOfSize(rows, tile);
        }
        row += rows;
      }
    }
  }
}

}  // namespace paddle_lite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
