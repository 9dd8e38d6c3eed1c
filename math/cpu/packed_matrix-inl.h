// The micro-kernel of matrix products, and small products on one thread. A kernel file includes
// this in each instruction set's namespace, and packed_matrix.cc defines it for each.
//
// The right operand b is packed into panels: strips of kPanelCols columns, stored row by row and
// padded with zeros to whole vectors. The micro-kernel multiplies up to kTileRows rows of a by one
// panel, and keeps that tile of c in registers: 24 of AVX-512's 32, or 12 of 16.

inline constexpr bool kHas32Registers = HWY_TARGET <= HWY_AVX3 || HWY_ARCH_ARM_A64;
inline constexpr int64_t kTileRows = 6;
inline constexpr int64_t kTileVectors = kHas32Registers ? 4 : 2;
inline constexpr int64_t kPanelCols = kTileVectors * kLanes;

// Packs all of b, or of its transpose, which must have at most kPanelCols columns.
void PackPanel(const Matrix& b, bool transposed, float* panel);

// Prefetches a matrix into the L2 cache a few lines at a time, while the micro-kernel computes.
class BlockPrefetcher {
 public:
  // The micro-kernel calls FetchSome once in this many steps along the inner dimension.
  static constexpr int64_t kDepthPerFetch = 16;

  // `fetches` is about how many calls to FetchSome there will be. The block may be absent.
  BlockPrefetcher(const Matrix& block, int64_t fetches)
      : row_(block.Row(0)),
        stride_(block.stride()),
        cols_(block.cols()),
        rows_left_(block.size() > 0 ? block.rows() : 0),
        lines_per_fetch_(
            std::max(kLeastLinesPerFetch,
                     rows_left_ * DivideRoundingUp(cols_, kFloatsInLine) / (fetches + 1) + 1)) {}

  bool done() const { return rows_left_ == 0; }

  HWY_INLINE void FetchSome() {
    for (int64_t lines = lines_per_fetch_; lines > 0 && rows_left_ > 0; --lines) {
      __builtin_prefetch(row_ + col_, /*rw=*/0, /*locality=*/2);
      col_ += kFloatsInLine;
      if (col_ < cols_) continue;
      col_ = 0;
      if (--rows_left_ > 0) row_ += stride_;
    }
  }

 private:
  // Finishing early lets most tiles run without interruption.
  static constexpr int64_t kLeastLinesPerFetch = kTileVectors;

  const float* row_;
  int64_t stride_;
  int64_t cols_;
  int64_t rows_left_;
  int64_t lines_per_fetch_;
  int64_t col_ = 0;
};

// The operands of one call to the micro-kernel.
struct Tile {
  const float* a;
  int64_t a_row_step;
  int64_t a_depth_step;
  const float* panel;
  int64_t panel_width;
  int64_t depth;
  float* c;
  int64_t c_stride;
  int64_t cols;
  bool add;
  // These are for operands that may not be in the cache, and are null otherwise. With `next_b`, the
  // tile of c is prefetched too.
  BlockPrefetcher* next_b;
  const float* next_a;  // The next tile's `a`. Its rows must be contiguous.
};

// Computes a tile of 1 to kTileRows rows.
void MultiplyTile(int64_t rows, const Tile& tile);

// The right operand of any number of small products, packed once. The left operand is read in
// place, since a small product cannot afford to pack it too, as a BLAS would.
class PackedMatrix {
 public:
  // The number of floats of aligned memory that a packed matrix needs.
  static int64_t FloatsNeeded(int64_t depth, int64_t cols) {
    return depth * RoundUp(cols, kFloatsInLine);
  }
  // Whether a transposed b is multiplied by so few rows in all that packing it would cost more than
  // it saves. It is then read in place, by dot products. Each of those ends in a horizontal sum,
  // which matters less the longer it is.
  static bool IsReadInPlace(bool transposed, int64_t rows, int64_t depth) {
    return transposed && rows <= std::clamp<int64_t>(depth / 8, 12, 40);
  }

  PackedMatrix() = default;
  // `rows` is the total number of rows that it will be multiplied by.
  PackedMatrix(const Matrix& b, bool transposed, int64_t rows, float* memory);

  // c = a b, using as many of b's first rows and columns as the sizes of a and c call for. If b is
  // read in place, a must not be transposed.
  void Multiply(const Matrix& a, const Destination& c, bool transpose_a = false) const;

 private:
  Matrix in_place_;
  const float* panels_ = nullptr;
  int64_t depth_ = 0;
  int64_t cols_ = 0;
};
