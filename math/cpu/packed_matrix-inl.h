// Products on one thread. A kernel file includes this in each instruction set's namespace, and
// packed_matrix.cc defines it for each.

// The right side of any number of products, copied once into the order in which they read it. A
// small product cannot afford to pack its left side too, as a BLAS would.
class PackedMatrix {
 public:
  // Products go fastest while the packed values fit in the second-level cache with room to spare.
  static constexpr int64_t kBestDepth = 256;
  static int64_t BestCols(int64_t depth);

  // How many floats of aligned memory a factor needs.
  static int64_t FloatsNeeded(int64_t depth, int64_t cols) {
    return depth * RoundUp(cols, kFloatsInLine);
  }
  // Whether packing a transposed matrix would cost more than it saves, for so few rows in all.
  // Each dot product ends in a sum of lanes, which weighs less the deeper it is.
  static bool IsReadInPlace(bool transposed, int64_t rows, int64_t depth) {
    return transposed && rows <= std::clamp<int64_t>(depth / 8, 12, 40);
  }

  PackedMatrix() = default;
  // `rows` is how many rows all its products will have together.
  PackedMatrix(const Matrix& b, bool transposed, int64_t rows, float* room);

  // c = a b, on as many of b's first rows and columns as the sizes of a and c call for. A factor
  // that is read in place takes no transposed a.
  void Multiply(const Matrix& a, const Destination& c, bool transpose_a = false) const;

 private:
  Matrix in_place_;
  const float* panels_ = nullptr;
  int64_t depth_ = 0;
  int64_t cols_ = 0;
};
