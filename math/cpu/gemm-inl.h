// One thread's part of a matrix product. Included by linear.cc, for each instruction set.
//
// A small product cannot afford what a BLAS does first, which is to pack both factors. Here only b
// is packed, a panel at a time; a is read where it lies, one value broadcast over a vector. The
// epilogue runs on each tile while that is still in the first-level cache.

// The tile that stays in registers: 24 of AVX-512's 32, or 12 of 16.
inline constexpr int64_t kTileRows = 6;
inline constexpr int64_t kTileVectors = HWY_TARGET <= HWY_AVX3 || HWY_ARCH_ARM_A64 ? 4 : 2;
inline constexpr int64_t kPanelCols = kTileVectors * kLanes;
inline constexpr int64_t kPanelDepth = 256;

// A part of c.
struct Block {
  Range rows;
  Range cols;
};

void ApplyEpilogue(const op::Gemm& op, Block block) {
  WithActivation(op.epilogue.activation, [&](auto activation) HWY_ATTR {
    const op::Epilogue& epilogue = op.epilogue;
    const float* scales = epilogue.scales.Row(0);
    const float* bias = epilogue.bias.Row(0);
    for (int64_t row = block.rows.begin; row < block.rows.end; ++row) {
      float* c = op.c.Row(row);
      float* preactivation = epilogue.preactivation.Row(row);
      ForChunks(block.cols, [=](auto chunk) HWY_ATTR {
        Real value = chunk.Load(c);
        if (scales != nullptr) value = value * chunk.Load(scales);
        if (bias != nullptr) value = value + chunk.Load(bias);
        if (preactivation != nullptr) chunk.Store(value, preactivation);
        chunk.Store(Activated<decltype(activation)::value>(value), c);
      });
    }
  });
}

// Writes the transpose of four rows of kLanes values to kLanes rows of four.
HWY_INLINE void TransposeStrip(const float* from, int64_t from_stride, float* to,
                               int64_t to_stride) {
#if HWY_TARGET == HWY_SCALAR
  for (int64_t i = 0; i < 4; ++i) to[i] = from[i * from_stride];
  (void)to_stride;
#else
  const hn::FixedTag<float, 4> four;
  for (int64_t at = 0; at < kLanes; at += 4) {
    const auto row = [&](int64_t i)
                         HWY_ATTR { return hn::LoadU(four, from + i * from_stride + at); };
    const auto low02 = hn::InterleaveLower(four, row(0), row(2));
    const auto low13 = hn::InterleaveLower(four, row(1), row(3));
    const auto high02 = hn::InterleaveUpper(four, row(0), row(2));
    const auto high13 = hn::InterleaveUpper(four, row(1), row(3));
    hn::Store(hn::InterleaveLower(four, low02, low13), four, to + at * to_stride);
    hn::Store(hn::InterleaveUpper(four, low02, low13), four, to + (at + 1) * to_stride);
    hn::Store(hn::InterleaveLower(four, high02, high13), four, to + (at + 2) * to_stride);
    hn::Store(hn::InterleaveUpper(four, high02, high13), four, to + (at + 3) * to_stride);
  }
#endif
}

// Copies part of b to `panel`, in rows of whole vectors padded with zeros.
void PackPanel(const op::Gemm& op, Range depth, Range cols, float* HWY_RESTRICT panel) {
  const int64_t width = RoundUp(cols.size(), kLanes);
  const Matrix b = op.b;
  if (!op.transpose_b) {
    for (int64_t k = 0; k < depth.size(); ++k) {
      const float* from = b.Row(depth.begin + k) + cols.begin;
      ForChunks(cols.size(), [=](auto chunk) HWY_ATTR {
        Chunk<true>{chunk.start}.Store(chunk.Load(from), panel + k * width);
      });
    }
    return;
  }
  if (width > cols.size()) {
    for (int64_t k = 0; k < depth.size(); ++k) {
      Chunk<true>{width - kLanes}.Store(0.0F, panel + k * width);
    }
  }
  const int64_t strip_cols = cols.size() / 4 * 4;
  const int64_t strip_depth = depth.size() / kLanes * kLanes;
  for (int64_t col = 0; col < strip_cols; col += 4) {
    const float* from = b.Row(cols.begin + col) + depth.begin;
    for (int64_t k = 0; k < strip_depth; k += kLanes) {
      TransposeStrip(from + k, b.stride(), panel + k * width + col, width);
    }
  }
  for (int64_t col = 0; col < cols.size(); ++col) {
    const float* from = b.Row(cols.begin + col) + depth.begin;
    for (int64_t k = col < strip_cols ? strip_depth : 0; k < depth.size(); ++k) {
      panel[k * width + col] = from[k];
    }
  }
}

struct Tile {
  const float* a;
  int64_t a_row_step;
  int64_t a_depth_step;
  const float* panel;
  int64_t depth;
  float* c;
  int64_t c_stride;
  int64_t cols;
  bool add;
};

template <int64_t kRows, int64_t kVectors>
HWY_NOINLINE void MultiplyTile(const Tile& tile) {
  Real sums[kRows][kVectors];
  HWY_UNROLL(8) for (auto& row : sums) { HWY_UNROLL(4) for (Real& sum : row) sum = 0.0F; }
  const float* a = tile.a;
  const float* panel = tile.panel;
  for (int64_t k = 0; k < tile.depth; ++k, a += tile.a_depth_step, panel += kVectors * kLanes) {
    Real b[kVectors];
    HWY_UNROLL(4) for (int64_t v = 0; v < kVectors; ++v) b[v] = hn::Load(Tag(), panel + v * kLanes);
    HWY_UNROLL(8) for (int64_t r = 0; r < kRows; ++r) {
      const Real factor = a[r * tile.a_row_step];
      HWY_UNROLL(4)
      for (int64_t v = 0; v < kVectors; ++v) sums[r][v] = MulAdd(factor, b[v], sums[r][v]);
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

// Steps down to the instance that fits a tile at the edge of c.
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
  MultiplyTile<kRows, kVectors>(tile);
}

void MultiplyInTiles(const op::Gemm& op, Block block, Scratch& scratch) {
  auto* panel = scratch.Get<float>(kPanelDepth * kPanelCols);
  const int64_t passes = std::max<int64_t>(1, DivideRoundingUp(op.depth(), kPanelDepth));
  const int64_t row_step = op.transpose_a ? 1 : op.a.stride();
  const int64_t depth_step = op.transpose_a ? op.a.stride() : 1;
  for (int64_t col = block.cols.begin; col < block.cols.end; col += kPanelCols) {
    const Range cols{col, std::min(block.cols.end, col + kPanelCols)};
    for (int64_t pass = 0; pass < passes; ++pass) {
      const Range depth = Share(op.depth(), pass, passes, kFloatsInLine);
      const bool finishes = pass + 1 == passes && !op.epilogue.empty();
      PackPanel(op, depth, cols, panel);
      for (int64_t row = block.rows.begin; row < block.rows.end; row += kTileRows) {
        const Range rows{row, std::min(block.rows.end, row + kTileRows)};
        MultiplyTileOfSize(rows.size(),
                           {.a = op.a.Row(0) + row * row_step + depth.begin * depth_step,
                            .a_row_step = row_step,
                            .a_depth_step = depth_step,
                            .panel = panel,
                            .depth = depth.size(),
                            .c = op.c.Row(row) + col,
                            .c_stride = op.c.stride(),
                            .cols = cols.size(),
                            .add = pass > 0 || op.c.adds()});
        if (finishes) ApplyEpilogue(op, {rows, cols});
      }
    }
  }
}

// For a few rows times a transposed b, as in serving: packing b would cost more than the product.
void MultiplyByDots(const op::Gemm& op, Block block) {
  constexpr int64_t kDots = 4;  // Each vector of a then serves four sums.
  for (int64_t col = block.cols.begin; col < block.cols.end; col += kDots) {
    const int64_t count = std::min(kDots, block.cols.end - col);
    const float* b[kDots];
    for (int64_t i = 0; i < kDots; ++i) b[i] = op.b.Row(col + std::min(i, count - 1));
    for (int64_t row = block.rows.begin; row < block.rows.end; ++row) {
      Real sums[kDots] = {0.0F, 0.0F, 0.0F, 0.0F};
      ForChunks(op.a.cols(), [&, a = op.a.Row(row)](auto chunk) HWY_ATTR {
        const Real factor = chunk.Load(a);
        HWY_UNROLL(4) for (int64_t i = 0; i < kDots; ++i) {
          sums[i] = MulAdd(factor, chunk.Load(b[i]), sums[i]);
        }
      });
      float* c = op.c.Row(row) + col;
      HWY_UNROLL(4) for (int64_t i = 0; i < kDots; ++i) {
        if (i < count) c[i] = SumOfLanes(sums[i]) + (op.c.adds() ? c[i] : 0);
      }
    }
  }
  if (!op.epilogue.empty()) ApplyEpilogue(op, block);
}
