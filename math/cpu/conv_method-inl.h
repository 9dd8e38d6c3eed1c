// A convolution as matrix products. Included by conv.cc, for each instruction set.
//
// A method cuts the output into positions. For a band of them at a time, it gathers what each needs
// of the input, multiplies that by the packed filters, and makes the output from the products.
// Backward takes each of these steps in reverse. A band stays in the cache, and is all the scratch
// memory that a batch needs.

// Rows that lie an odd number of cache lines apart do not compete for a cache's sets.
int64_t InOddLines(int64_t floats) {
  return (DivideRoundingUp(floats, kFloatsInLine) | 1) * kFloatsInLine;
}

// The inputs or the outputs of a band's products: a row for each position, holding each part.
struct BandRows {
  BandRows(int64_t parts, int64_t part_size)
      : part_step(RoundUp(part_size, kFloatsInLine)),
        // Gathering writes whole vectors, so the last may overhang.
        stride(InOddLines((parts - 1) * part_step + part_size + kFloatsInLine - 1)) {}

  float* At(int64_t row, int64_t part = 0) const { return data + row * stride + part * part_step; }

  int64_t part_step;
  int64_t stride;
  float* data = nullptr;
};

// Some consecutive positions, counted through the batch, and the scratch memory for them.
struct Band {
  int64_t size() const { return positions.size(); }

  Range positions;
  BandRows inputs;
  BandRows outputs;
  Prefetcher prefetcher;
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

  // Calls body(band) for each band of `positions`. `streams` are the matrices of images that it
  // reads or writes.
  template <typename Body>
  void ForBands(Range positions, Scratch& scratch, std::initializer_list<Matrix> streams,
                const Body& body) const {
    const int64_t most = band_positions();
    const auto share_at = [all = streams.begin()->rows() * positions_in_image()](int64_t position) {
      return static_cast<double>(position) / static_cast<double>(std::max<int64_t>(all, 1));
    };
    Band band{{},
              {sizes_.parts, sizes_.depth},
              {sizes_.parts, sizes_.width},
              {streams, share_at(positions.begin)}};
    band.inputs.data = scratch.Get<float>(most * (band.inputs.stride + band.outputs.stride));
    band.outputs.data = band.inputs.At(most);
    for (int64_t first = positions.begin; first < positions.end; first += most) {
      band.positions = {first, std::min(positions.end, first + most)};
      // The next band, whose last positions reach into the row below.
      band.prefetcher.AimAt(
          share_at(std::min(positions.end, first + 2 * most + 2 * sizes_.across)));
      body(band);
    }
  }

  // A product's vectors run along what it gives: the outputs, or going backward the inputs.
  virtual Filters LayFilters(bool backward) const {
    const int64_t stride = InOddLines(backward ? sizes_.depth : sizes_.width);
    const int64_t rows = RoundUp(backward ? sizes_.width : sizes_.depth, kPaddedTileRows);
    const int64_t part = InOddLines(rows * stride);
    return {part, backward ? 1 : stride, backward ? stride : 1, sizes_.parts * part};
  }
  virtual void PackFilter(FilterId id, const float* taps, float scale, const Filters& to) const = 0;
  virtual void AddUnpackedFilter(FilterId id, const Filters& from, float* taps) const = 0;

  virtual void Gather(const Matrix& x, Range positions, const BandRows& inputs) const = 0;
  // Adds to dx.
  virtual void Scatter(const BandRows& dinputs, Range positions, const Matrix& dx) const = 0;
  virtual void Finish(const BandRows& outputs, Range positions, Finisher finisher) const = 0;
  // Also adds to dbias, which has room for whole vectors.
  virtual void Spread(SumGradients dy, Range positions, const BandRows& doutputs,
                      float* dbias) const = 0;

  // From the band's inputs to its outputs.
  virtual void Multiply(const Filters& filters, Band& band) const {
    for (int64_t part = 0; part < sizes_.parts; ++part) {
      MultiplyPadded(
          {band.inputs.At(0, part), band.inputs.stride, 1, filters.At(part), filters.input_step,
           band.outputs.At(0, part), band.outputs.stride, band.size(), sizes_.width, sizes_.depth},
          band.prefetcher);
    }
  }

  // From the gradient of the outputs to that of the inputs, which takes their place.
  virtual void MultiplyBack(const Filters& filters, Band& band) const {
    for (int64_t part = 0; part < sizes_.parts; ++part) {
      MultiplyPadded(
          {band.outputs.At(0, part), band.outputs.stride, 1, filters.At(part), filters.output_step,
           band.inputs.At(0, part), band.inputs.stride, band.size(), sizes_.depth, sizes_.width},
          band.prefetcher);
    }
  }

  // From the inputs, and the gradient of the outputs.
  virtual void AddFilterGradients(Band& band, const Filters& dfilters) const {
    for (int64_t part = 0; part < sizes_.parts; ++part) {
      MultiplyPadded({band.inputs.At(0, part), 1, band.inputs.stride, band.outputs.At(0, part),
                      band.outputs.stride, dfilters.At(part), dfilters.input_step, sizes_.depth,
                      sizes_.width, band.size(),
                      /*add=*/true},
                     band.prefetcher);
    }
  }

 protected:
  // Enough to pay for fetching the filters, in whole tiles.
  virtual int64_t band_positions() const { return 48; }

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
