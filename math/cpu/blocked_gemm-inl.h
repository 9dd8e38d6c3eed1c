// One thread's share of a Gemm, blocked for the caches. Included by linear.cc.
//
// A block of a stays in the L2 cache while the panels of b pass over it one at a time. Each panel
// is packed just before it is used, unless all of b was packed beforehand, and is prefetched while
// the one before it is multiplied. The order of each sum depends on the inner dimension alone, so
// neither the other rows of the batch nor the number of threads changes a result.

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

// Packs a block of a transposed a so that each tile's columns are contiguous. Read in place, its
// long stride would put them all in a few cache sets.
void PackTransposedTiles(const Matrix a, float* HWY_RESTRICT tiles) {
  constexpr int64_t kRowsAtOnce = 8;
  const int64_t depth = a.rows();
  const int64_t whole_cols = a.cols() / kTileRows * kTileRows;
  for (int64_t first = 0; first < depth; first += kRowsAtOnce) {
    const int64_t end = std::min(depth, first + kRowsAtOnce);
    for (int64_t col = 0; col < whole_cols; col += kTileRows) {
      for (int64_t k = first; k < end; ++k) {
        if (k + kRowsAtOnce < depth) __builtin_prefetch(a.Row(k + kRowsAtOnce) + col);
        hwy::CopyBytes<kTileRows * sizeof(float)>(a.Row(k) + col,
                                                  tiles + col * depth + k * kTileRows);
      }
    }
    for (int64_t col = whole_cols; col < a.cols(); ++col) {
      for (int64_t k = first; k < end; ++k)
        tiles[whole_cols * depth + k * kTileRows + col - whole_cols] = a.Row(k)[col];
    }
  }
}

class BlockedGemm {
 public:
  // `packed_b` is null, or all of b in panels. The block must then start at a panel's first column.
  BlockedGemm(const op::Gemm& op, float* packed_b, Block block, Scratch& scratch)
      : op_(op),
        packed_b_(packed_b),
        block_(block),
        passes_(std::max<int64_t>(1, DivideRoundingUp(op.depth(), kMostBlockDepth))) {
    const int64_t depth =
        std::max<int64_t>(1, DivideRoundingUp(op.depth(), passes_ * kFloatsInLine)) * kFloatsInLine;
    row_blocks_ = DivideRoundingUp(block.rows.size() * depth, kMostBlockFloats);
    const int64_t rows = DivideRoundingUp(block.rows.size(), row_blocks_) + 2 * kTileRows;
    panel_ = scratch.Get<float>(depth * (kPanelCols + (op.transpose_a ? rows : 0)));
    packed_a_ = panel_ + depth * kPanelCols;
  }

  void Run() const {
    for (int64_t row_block = 0; row_block < row_blocks_; ++row_block) {
      const Range part = Share(block_.rows.size(), row_block, row_blocks_, kTileRows);
      const Range rows{block_.rows.begin + part.begin, block_.rows.begin + part.end};
      for (int64_t pass = 0; pass < passes_; ++pass) {
        if (op_.transpose_a)
          PackTransposedTiles(PartOf(op_.a, true, rows, DepthOf(pass)), packed_a_);
        for (int64_t col = block_.cols.begin; col < block_.cols.end; col += kPanelCols)
          MultiplyPanel(rows, pass, col);
      }
    }
  }

 private:
  Range DepthOf(int64_t pass) const { return Share(op_.depth(), pass, passes_, kFloatsInLine); }
  Range ColsFrom(int64_t col) const { return {col, std::min(block_.cols.end, col + kPanelCols)}; }

  // The memory that a panel comes from: a block of b, or a run of packed_b_.
  Matrix SourceOfPanel(int64_t pass, int64_t col) const {
    const Range depth = DepthOf(pass);
    if (packed_b_ == nullptr) return PartOf(op_.b, op_.transpose_b, depth, ColsFrom(col));
    const int64_t width = RoundUp(ColsFrom(col).size(), kLanes);
    return {packed_b_ + col * op_.depth() + depth.begin * width, 1, depth.size() * width,
            DType::kFloat32, Device::kCpu};
  }

  Matrix SourceOfNextPanel(Range rows, int64_t pass, int64_t col) const {
    if (col + kPanelCols < block_.cols.end) return SourceOfPanel(pass, col + kPanelCols);
    if (pass + 1 < passes_) return SourceOfPanel(pass + 1, block_.cols.begin);
    return rows.end < block_.rows.end ? SourceOfPanel(0, block_.cols.begin) : Matrix();
  }

  void MultiplyPanel(Range rows, int64_t pass, int64_t col) const {
    const Range depth = DepthOf(pass);
    const Range cols = ColsFrom(col);
    const Matrix source = SourceOfPanel(pass, col);
    if (packed_b_ == nullptr) PackPanel(source, op_.transpose_b, panel_);
    const int64_t tiles = DivideRoundingUp(rows.size(), kTileRows);
    BlockPrefetcher next_b(SourceOfNextPanel(rows, pass, col),
                           tiles * depth.size() / BlockPrefetcher::kDepthPerFetch);
    Tile tile{.a_row_step = op_.transpose_a ? 1 : op_.a.stride(),
              .a_depth_step = op_.transpose_a ? kTileRows : 1,
              .panel = packed_b_ == nullptr ? panel_ : source.Row(0),
              .panel_width = RoundUp(cols.size(), kLanes),
              .depth = depth.size(),
              .c_stride = op_.c.stride(),
              .cols = cols.size(),
              .add = pass > 0 || op_.c.adds(),
              .next_b = &next_b};
    const bool is_first_use_of_a = col == block_.cols.begin && !op_.transpose_a;
    const bool has_epilogue = pass + 1 == passes_ && !op_.epilogue.empty();
    int64_t finished = rows.begin;
    for (int64_t row = rows.begin, left = tiles; left > 0; --left) {
      // The last rows are spread over the last tiles, since a low tile has too few sums to hide the
      // latency of an FMA. A packed a has its tiles at fixed places.
      const int64_t height = op_.transpose_a || left > 3 ? std::min(kTileRows, rows.end - row)
                                                         : DivideRoundingUp(rows.end - row, left);
      tile.a = op_.transpose_a ? packed_a_ + (row - rows.begin) * depth.size()
                               : op_.a.Row(row) + depth.begin;
      tile.c = op_.c.Row(row) + col;
      row += height;
      tile.next_a = is_first_use_of_a && row + height <= op_.c.rows() ? op_.a.Row(row) + depth.begin
                                                                      : nullptr;
      MultiplyTile(height, tile);
      if (has_epilogue && (left - 1) % kTilesPerEpilogue == 0)
        ApplyEpilogue(op_, {{std::exchange(finished, row), row}, cols});
    }
  }

  const op::Gemm& op_;
  float* packed_b_;
  Block block_;
  int64_t passes_;  // The number of blocks along the inner dimension.
  int64_t row_blocks_ = 0;
  float* panel_ = nullptr;
  float* packed_a_ = nullptr;
};
