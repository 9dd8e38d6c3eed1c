// One thread's share of a Gemm, blocked for the caches. Included by linear.cc.
//
// A block of a stays in the L2 cache while b passes over it, one strip of columns at a time. A
// strip is packed into panels just before it is used, and is prefetched while the one before it is
// multiplied. The order of each sum depends only on the inner dimension, so neither the other rows
// of the batch nor the number of threads changes a result.
//
// b may be a packed weight that is not transposed, as in the backward pass through a frozen layer.

inline constexpr int64_t kStripCols = kGroupSize;
inline constexpr int64_t kMostBlockDepth = kHas32Registers ? 384 : 256;
inline constexpr int64_t kMostBlockFloats = kHas32Registers ? 128 << 10 : 64 << 10;
// The epilogue runs on this many tiles at a time, while they are in the L1 cache.
inline constexpr int64_t kTilesPerEpilogue = 8;

// A block of c.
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

// A block of a matrix or, if it is `transposed`, of its transpose.
Matrix PartOf(const Matrix& matrix, bool transposed, Range rows, Range cols) {
  if (transposed) std::swap(rows, cols);
  return matrix.Rows(rows.begin, rows.size()).Columns(cols.begin, cols.size());
}

// A transposed a is copied into bands of this many columns: whole tiles, and an odd number of cache
// lines. Read in place, its long stride would put a tile's values in a few cache sets.
inline constexpr int64_t kBandCols = 48;

void CopyIntoBands(const Matrix a, float* HWY_RESTRICT bands) {
  constexpr int64_t kRowsAhead = 2;
  for (int64_t k = 0; k < a.rows(); ++k) {
    const float* ahead = a.Row(std::min(k + kRowsAhead, a.rows() - 1));
    for (int64_t col = 0; col < a.cols(); col += kBandCols) {
      const int64_t count = std::min(kBandCols, a.cols() - col);
      PrefetchRow(ahead + col, count);
      ForChunks(count,
                [to = bands + col * a.rows() + k * kBandCols, from = a.Row(k) + col](auto chunk)
                    HWY_ATTR { Chunk<true>{chunk.start}.Store(chunk.Load(from), to); });
    }
  }
}

class BlockedGemm {
 public:
  // If b is packed, the block must start at a multiple of kStripCols.
  BlockedGemm(const op::Gemm& op, Block block, Scratch& scratch)
      : op_(op),
        block_(block),
        passes_(std::max<int64_t>(1, DivideRoundingUp(op.depth(), kMostBlockDepth))),
        prefetches_(op.a.size() + op.b.size() + op.c.size() > kMostBlockFloats) {
    const int64_t depth =
        std::max<int64_t>(1, DivideRoundingUp(op.depth(), passes_ * kFloatsInLine)) * kFloatsInLine;
    row_blocks_ = DivideRoundingUp(block.rows.size() * depth, kMostBlockFloats);
    const int64_t rows =
        RoundUp(DivideRoundingUp(block.rows.size(), row_blocks_) + kTileRows, kBandCols);
    strip_ = scratch.Get<float>(depth * (kStripCols + (op.transpose_a ? rows : kStripCols)));
    unpacked_ = strip_ + depth * kStripCols;
    packed_a_ = unpacked_;  // A packed b never comes with a transposed a.
  }

  void Run() const {
    for (int64_t row_block = 0; row_block < row_blocks_; ++row_block) {
      const Range part = Share(block_.rows.size(), row_block, row_blocks_, kTileRows);
      const Range rows{block_.rows.begin + part.begin, block_.rows.begin + part.end};
      for (int64_t pass = 0; pass < passes_; ++pass) {
        if (op_.transpose_a) CopyIntoBands(PartOf(op_.a, true, rows, DepthOf(pass)), packed_a_);
        for (int64_t col = block_.cols.begin; col < block_.cols.end; col += kStripCols)
          MultiplyStrip(rows, pass, ColsFrom(col, kStripCols));
      }
    }
  }

 private:
  Range DepthOf(int64_t pass) const { return Share(op_.depth(), pass, passes_, kFloatsInLine); }
  Range ColsFrom(int64_t col, int64_t most) const {
    return {col, std::min(block_.cols.end, col + most)};
  }

  float* PanelAt(Range depth, int64_t strip_col, int64_t col) const {
    return strip_ + (col - strip_col) * depth.size();
  }

  void PackStrip(Range depth, Range cols) const {
    const Matrix unpacked(unpacked_, kStripCols, RoundUp(depth.size(), kPanelRows), DType::kFloat32,
                          Device::kCpu);
    if (op_.b.is_packed()) UnpackTransposed(op_.b, depth, cols.begin, unpacked);
    for (int64_t col = cols.begin; col < cols.end; col += kPanelCols) {
      const Range part = ColsFrom(col, kPanelCols);
      const Matrix source =
          op_.b.is_packed() ? unpacked.Rows(col - cols.begin, part.size()).Columns(0, depth.size())
                            : PartOf(op_.b, op_.transpose_b, depth, part);
      PackPanel(source, op_.transpose_b || op_.b.is_packed(), PanelAt(depth, cols.begin, col));
    }
  }

  // The memory to prefetch for a strip: a block of b, or a run from each of some of its panels.
  Matrix SourceOfStrip(int64_t pass, int64_t col) const {
    const Range depth = DepthOf(pass);
    const Range cols = ColsFrom(col, kStripCols);
    if (!op_.b.is_packed()) return PartOf(op_.b, op_.transpose_b, depth, cols);
    const Packing packing = op_.b.packing();
    constexpr int64_t kFloatBytes = sizeof(float);
    return Matrix(op_.b.data(), DivideRoundingUp(op_.b.rows(), kPanelRows),
                  packing.PanelBytes(op_.b.cols()) / kFloatBytes, DType::kFloat32, Device::kCpu)
        .Rows(depth.begin / kPanelRows, DivideRoundingUp(depth.size(), kPanelRows))
        .Columns(packing.ScalesOffset(col) / kFloatBytes,
                 packing.ScalesOffset(cols.size()) / kFloatBytes);
  }

  Matrix SourceOfNextStrip(Range rows, int64_t pass, int64_t col) const {
    if (col + kStripCols < block_.cols.end) return SourceOfStrip(pass, col + kStripCols);
    if (pass + 1 < passes_) return SourceOfStrip(pass + 1, block_.cols.begin);
    return rows.end < block_.rows.end ? SourceOfStrip(0, block_.cols.begin) : Matrix();
  }

  void MultiplyStrip(Range rows, int64_t pass, Range cols) const {
    const Range depth = DepthOf(pass);
    PackStrip(depth, cols);
    const int64_t tiles = DivideRoundingUp(rows.size(), kTileRows);
    BlockPrefetcher next_b(
        SourceOfNextStrip(rows, pass, cols.begin),
        tiles * (kStripCols / kPanelCols) * depth.size() / BlockPrefetcher::kDepthPerFetch);
    Tile tile{.a_row_step = op_.transpose_a ? 1 : op_.a.stride(),
              .a_depth_step = op_.transpose_a ? kBandCols : 1,
              .depth = depth.size(),
              .c_stride = op_.c.stride(),
              .add = pass > 0 || op_.c.adds(),
              .next_b = prefetches_ ? &next_b : nullptr};
    const bool is_first_use_of_a = cols.begin == block_.cols.begin && !op_.transpose_a;
    const bool has_epilogue = pass + 1 == passes_ && !op_.epilogue.empty();
    int64_t finished = rows.begin;
    for (int64_t row = rows.begin, left = tiles; left > 0; --left) {
      // The last rows are spread over the last tiles, since a low tile has too few sums to hide the
      // latency of an FMA. The tiles of a transposed a stay aligned, so that none spans two bands.
      const int64_t height = op_.transpose_a || left > 3 ? std::min(kTileRows, rows.end - row)
                                                         : DivideRoundingUp(rows.end - row, left);
      const int64_t in_band = (row - rows.begin) % kBandCols;
      tile.a = op_.transpose_a ? packed_a_ + (row - rows.begin - in_band) * depth.size() + in_band
                               : op_.a.Row(row) + depth.begin;
      tile.next_a = is_first_use_of_a && row + 2 * height <= op_.c.rows()
                        ? op_.a.Row(row + height) + depth.begin
                        : nullptr;
      for (int64_t col = cols.begin; col < cols.end; col += kPanelCols, tile.next_a = nullptr) {
        tile.panel = PanelAt(depth, cols.begin, col);
        tile.cols = std::min(kPanelCols, cols.end - col);
        tile.panel_width = RoundUp(tile.cols, kLanes);
        tile.c = op_.c.Row(row) + col;
        MultiplyTile(height, tile);
      }
      row += height;
      if (has_epilogue && (left - 1) % kTilesPerEpilogue == 0)
        ApplyEpilogue(op_, {{std::exchange(finished, row), row}, cols});
    }
  }

  const op::Gemm& op_;
  Block block_;
  int64_t passes_;  // The number of blocks along the inner dimension.
  // A small product in training finds its operands in the cache, so prefetching only slows it.
  bool prefetches_;
  int64_t row_blocks_ = 0;
  float* strip_ = nullptr;
  float* unpacked_ = nullptr;  // A strip of a packed b, transposed.
  float* packed_a_ = nullptr;
};
