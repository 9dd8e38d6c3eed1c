// A convolution as matrix products. Included by conv.cc, for each instruction set.
//
// A method cuts the output into positions. For a band of them at a time, it gathers what each needs
// of the input, multiplies that by the packed filters, and makes the output from the products.
// Backward takes each of these steps in reverse. A band stays in the cache, and is all the scratch
// memory that a batch needs.

// The tile of a product that stays in registers: 24 of AVX-512's 32, or 12 of 16.
inline constexpr int64_t kPaddedTileRows = HWY_TARGET <= HWY_AVX3 || HWY_ARCH_ARM_A64 ? 8 : 4;
inline constexpr int64_t kPaddedTileVectors = 3;
inline constexpr int64_t kPaddedTileDepth = 128;  // That much of b fits the first-level cache.
inline constexpr int64_t kBandPositions = 48;

// c = a b, in scratch memory that has room for whole tiles, so that no edge needs code of its own.
// What lies past an edge is never part of a sum that counts.
struct PaddedProduct {
  const float* a;
  int64_t a_row_step;
  int64_t a_depth_step;
  const float* b;
  int64_t b_stride;
  float* c;
  int64_t c_stride;
  int64_t rows;
  int64_t cols;
  int64_t depth;
  bool add = false;
};

// For the first `kVectors` vectors of each row.
template <int64_t kVectors>
HWY_NOINLINE void MultiplyStrip(const PaddedProduct& product) {
  const PaddedProduct p = product;
  for (int64_t row = 0; row < p.rows; row += kPaddedTileRows) {
    Real sums[kPaddedTileRows][kVectors];
    HWY_UNROLL(8) for (auto& line : sums) { HWY_UNROLL(4) for (Real& sum : line) sum = 0.0F; }
    const float* a = p.a + row * p.a_row_step;
    const float* b = p.b;
    for (int64_t k = 0; k < p.depth; ++k, a += p.a_depth_step, b += p.b_stride) {
      Real across[kVectors];
      HWY_UNROLL(4)
      for (int64_t v = 0; v < kVectors; ++v) across[v] = Chunk<true>{v * kLanes}.Load(b);
      HWY_UNROLL(8) for (int64_t r = 0; r < kPaddedTileRows; ++r) {
        const Real down = a[r * p.a_row_step];
        HWY_UNROLL(4)
        for (int64_t v = 0; v < kVectors; ++v) sums[r][v] = MulAdd(down, across[v], sums[r][v]);
      }
    }
    float* c = p.c + row * p.c_stride;
    HWY_UNROLL(8) for (int64_t r = 0; r < kPaddedTileRows; ++r, c += p.c_stride) {
      HWY_UNROLL(4)
      for (int64_t v = 0; v < kVectors; ++v) Chunk<true>{v * kLanes}.Write(sums[r][v], c, p.add);
    }
  }
}

void MultiplyPadded(const PaddedProduct& whole) {
  for (int64_t k = 0; k < whole.depth; k += kPaddedTileDepth) {
    PaddedProduct strip = whole;
    strip.a += k * whole.a_depth_step;
    strip.b += k * whole.b_stride;
    strip.depth = std::min(kPaddedTileDepth, whole.depth - k);
    strip.add = whole.add || k > 0;
    for (int64_t left = DivideRoundingUp(whole.cols, kLanes); left > 0;) {
      // Two strips of two vectors are quicker than one of three and one of one.
      const int64_t vectors = left == 4 ? 2 : std::min(left, kPaddedTileVectors);
      (vectors == 3 ? MultiplyStrip<3> : vectors == 2 ? MultiplyStrip<2> : MultiplyStrip<1>)(strip);
      strip.b += vectors * kLanes;
      strip.c += vectors * kLanes;
      left -= vectors;
    }
  }
}

// Rows that lie an odd number of cache lines apart do not compete for a cache's sets.
int64_t InOddLines(int64_t floats) {
  return (DivideRoundingUp(floats, kFloatsInLine) | 1) * kFloatsInLine;
}

// The inputs or the outputs of a band's products: a row for each position, holding each part.
struct Band {
  Band(int64_t parts, int64_t part_size)
      : part_step(RoundUp(part_size, kFloatsInLine)),
        // Gathering writes whole vectors, so the last may overhang.
        stride(InOddLines((parts - 1) * part_step + part_size + kLanes - 1)) {}

  int64_t size() const { return kBandPositions * stride; }
  float* At(int64_t row, int64_t part = 0) const { return data + row * stride + part * part_step; }

  int64_t part_step;
  int64_t stride;
  float* data = nullptr;
};

// The filters, or their gradient, with a matrix for each part.
struct Filters {
  int64_t part_step = 0;
  int64_t input_step = 0;
  int64_t output_step = 0;
  int64_t size = 0;
  float* data = nullptr;

  float* At(int64_t part, int64_t input = 0, int64_t output = 0) const {
    return data + part * part_step + input * input_step + output * output_step;
  }
};

// The taps that lead from one channel to another, both counted within their group.
struct FilterId {
  int64_t group;
  int64_t input;
  int64_t output;
};

struct Position {
  int64_t image;
  int64_t row;
  int64_t col;
};

// Stores a sum as element `at` of y, which belongs to channel `channel`. The scales are in the sum.
class Finisher {
 public:
  explicit Finisher(const op::Conv& op)
      : bias_(op.epilogue.bias.Row(0)),
        preactivation_(op.epilogue.preactivation.Row(0)),
        y_(op.y.Row(0)),
        activation_(op.epilogue.activation) {}

  template <typename ChunkType>
  HWY_INLINE void Store(ChunkType chunk, Real sum, int64_t at, int64_t channel) const {
    if (bias_ != nullptr) sum = sum + chunk.Load(bias_ + channel);
    if (preactivation_ != nullptr) chunk.Store(sum, preactivation_ + at);
    chunk.Store(Activated(activation_, sum), y_ + at);
  }

 private:
  const float* bias_;
  float* preactivation_;
  float* y_;
  Activation activation_;
};

// Loads the gradient of what the activation was given.
class SumGradients {
 public:
  explicit SumGradients(const op::ConvBackward& op)
      : kept_(op.kept.Row(0)), dy_(op.dy.Row(0)), activation_(op.activation) {}

  template <typename ChunkType>
  HWY_INLINE Real Load(ChunkType chunk, int64_t at) const {
    const Real dy = chunk.Load(dy_ + at);
    if (activation_ == Activation::kNone) return dy;
    return ActivationGradient(activation_, chunk.Load(kept_ + at), dy);
  }

 private:
  const float* kept_;
  const float* dy_;
  Activation activation_;
};

// Scratch memory has room for a whole vector wherever a chunk starts.
template <typename ChunkType>
HWY_INLINE Chunk<true> Widened(ChunkType chunk) {
  return {chunk.start};
}

class ConvMethod {
 public:
  // An image has down x across positions. Each takes `parts` products, of `depth` values to
  // `width`.
  struct Sizes {
    int64_t down;
    int64_t across;
    int64_t parts;
    int64_t depth;
    int64_t width;
  };

  ConvMethod(const op::ConvShape& shape, const Sizes& sizes) : shape_(shape), sizes_(sizes) {}
  virtual ~ConvMethod() = default;

  int64_t positions_in_image() const { return sizes_.down * sizes_.across; }
  Band InputBand() const { return {sizes_.parts, sizes_.depth}; }
  Band OutputBand() const { return {sizes_.parts, sizes_.width}; }

  // A product's vectors run along what it gives: the outputs, or going backward the inputs.
  virtual Filters LayFilters(bool backward) const {
    const int64_t stride = InOddLines(backward ? sizes_.depth : sizes_.width);
    const int64_t rows = RoundUp(backward ? sizes_.width : sizes_.depth, kPaddedTileRows);
    const int64_t part = InOddLines(rows * stride);
    return {part, backward ? 1 : stride, backward ? stride : 1, sizes_.parts * part};
  }
  virtual void PackFilter(FilterId id, const float* taps, float scale, const Filters& to) const = 0;
  virtual void AddUnpackedFilter(FilterId id, const Filters& from, float* taps) const = 0;

  virtual void Gather(const Matrix& x, Range positions, const Band& inputs) const = 0;
  // Adds to dx.
  virtual void Scatter(const Band& dinputs, Range positions, const Matrix& dx) const = 0;
  virtual void Finish(const Band& outputs, Range positions, Finisher finisher) const = 0;
  // Also adds to dbias, which has room for whole vectors.
  virtual void Spread(SumGradients dy, Range positions, const Band& doutputs,
                      float* dbias) const = 0;

  virtual void Multiply(const Band& inputs, const Filters& filters, int64_t count,
                        const Band& outputs) const {
    for (int64_t part = 0; part < sizes_.parts; ++part) {
      MultiplyPadded({inputs.At(0, part), inputs.stride, 1, filters.At(part), filters.input_step,
                      outputs.At(0, part), outputs.stride, count, sizes_.width, sizes_.depth});
    }
  }

  virtual void MultiplyBack(const Band& doutputs, const Filters& filters, int64_t count,
                            const Band& dinputs) const {
    for (int64_t part = 0; part < sizes_.parts; ++part) {
      MultiplyPadded({doutputs.At(0, part), doutputs.stride, 1, filters.At(part),
                      filters.output_step, dinputs.At(0, part), dinputs.stride, count, sizes_.depth,
                      sizes_.width});
    }
  }

  virtual void AddFilterGradients(const Band& inputs, const Band& doutputs, int64_t count,
                                  const Filters& dfilters) const {
    for (int64_t part = 0; part < sizes_.parts; ++part) {
      MultiplyPadded({inputs.At(0, part), 1, inputs.stride, doutputs.At(0, part), doutputs.stride,
                      dfilters.At(part), dfilters.input_step, sizes_.depth, sizes_.width, count,
                      /*add=*/true});
    }
  }

 protected:
  const op::ConvShape& shape() const { return shape_; }
  const Sizes& sizes() const { return sizes_; }

  // Calls body(its row in the band, position) for each.
  template <typename Body>
  HWY_INLINE void ForPositions(Range positions, const Body& body) const {
    const Sizes grid = sizes_;
    const int64_t line = positions.begin / grid.across;
    Position at{line / grid.down, line % grid.down, positions.begin % grid.across};
    for (int64_t row = 0; row < positions.size(); ++row) {
      body(row, at);
      if (++at.col < grid.across) continue;
      at =
          at.row + 1 < grid.down ? Position{at.image, at.row + 1, 0} : Position{at.image + 1, 0, 0};
    }
  }

 private:
  op::ConvShape shape_;
  Sizes sizes_;
};
