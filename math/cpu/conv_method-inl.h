// A convolution as matrix products. Included by conv.cc, for each instruction set.
//
// A method (im2col, depthwise or Winograd) divides the output into positions: single pixels, or
// Winograd's 2 x 2 tiles. For one band of positions at a time, it gathers their inputs, multiplies
// them by the packed filters, and turns the products into output pixels. The backward pass reverses
// these steps. A band stays in the cache, and scratch memory does not grow with the batch size.
//
// A position may need several independent products, called parts: one per group for im2col, and 16
// for Winograd.

// The inputs or the outputs of a band's products: one row per position, with the parts side by
// side.
struct BandRows {
  BandRows(int64_t parts, int64_t part_size)
      : part_step(RoundUp(part_size, kFloatsInLine)),
        // Gathering writes whole vectors, so the last may overhang.
        stride(InOddLines((parts - 1) * part_step + part_size + kFloatsInLine - 1)) {}

  float* At(int64_t row, int64_t part = 0) const { return data + row * stride + part * part_step; }

  // The rows from `row` on.
  BandRows From(int64_t row) const {
    BandRows rest = *this;
    rest.data = At(row);
    return rest;
  }

  int64_t part_step;
  int64_t stride;
  float* data = nullptr;
};

// Consecutive positions, numbered across the whole batch, and their scratch memory.
struct Band {
  int64_t size() const { return positions.size(); }

  Range positions;
  BandRows inputs;
  BandRows outputs;
  Prefetcher prefetcher;
};

// The packed filters, or their gradient: one matrix per part.
struct Filters {
  int64_t part_step = 0;
  int64_t input_step = 0;
  int64_t output_step = 0;
  int64_t size = 0;
  float* data = nullptr;

  // Whether they stay in a typical L2 cache from one band to the next.
  bool fits_in_cache() const { return size <= 1 << 17; }

  float* At(int64_t part, int64_t input = 0, int64_t output = 0) const {
    return data + part * part_step + input * input_step + output * output_step;
  }
};

// Identifies the filter from one input channel to one output channel, numbered within their group.
struct FilterId {
  int64_t group;
  int64_t input;
  int64_t output;
};

// Up to kLanes filters that lie side by side once they are packed.
struct FilterRun {
  FilterId first;
  int64_t count;
  float* taps;   // The first filter's, in the weight or its gradient.
  int64_t step;  // From one filter's taps to the next one's.
};

struct Position {
  int64_t image;
  int64_t row;
  int64_t col;
};

// Applies the epilogue to a sum of output channel `channel`, and stores it as element `at` of y.
class Finisher {
 public:
  explicit Finisher(const op::Conv& op)
      : scales_(op.epilogue.scales.Row(0)),
        bias_(op.epilogue.bias.Row(0)),
        preactivation_(op.epilogue.preactivation.Row(0)),
        y_(op.y.Row(0)),
        activation_(op.epilogue.activation) {}

  template <typename ChunkType>
  HWY_INLINE void Store(ChunkType chunk, Real sum, int64_t at, int64_t channel) const {
    if (scales_ != nullptr) sum = sum * chunk.Load(scales_ + channel);
    if (bias_ != nullptr) sum = sum + chunk.Load(bias_ + channel);
    if (preactivation_ != nullptr) chunk.Store(sum, preactivation_ + at);
    chunk.Store(Activated(activation_, sum), y_ + at);
  }

 private:
  const float* scales_;
  const float* bias_;
  float* preactivation_;
  float* y_;
  Activation activation_;
};

// Loads dy and backpropagates it through the activation.
class OutputGradient {
 public:
  explicit OutputGradient(const op::ConvBackward& op)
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

// Drops a chunk's mask. That is safe in scratch memory, which is padded to whole vectors.
template <typename ChunkType>
HWY_INLINE Chunk<true> Widened(ChunkType chunk) {
  return {chunk.start};
}

class ConvMethod {
 public:
  // An image has down x across positions. Each needs `parts` products, of `depth` inputs and
  // `width` outputs.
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
  int64_t parts() const { return sizes_.parts; }
  virtual PackedWeightCache::Format format() const = 0;

  // Returns a band with memory for `positions` positions.
  Band NewBand(int64_t positions, Scratch& scratch, const Prefetcher& prefetcher) const {
    const int64_t rows = RoundUp(positions, kPaddedTileRows);
    Band band{
        {0, positions}, {sizes_.parts, sizes_.depth}, {sizes_.parts, sizes_.width}, prefetcher};
    band.inputs.data = scratch.Get<float>(rows * (band.inputs.stride + band.outputs.stride));
    band.outputs.data = band.inputs.At(rows);
    return band;
  }

  // Calls body(band) for each band of `positions`. `streams` are the image matrices that it reads
  // or writes, which are prefetched.
  template <typename Body>
  void ForBands(Range positions, Scratch& scratch, std::initializer_list<Matrix> streams,
                const Body& body) const {
    // A few positions left over join the other bands, since each band reads all the filters.
    const int64_t bands =
        std::max<int64_t>(1, (positions.size() + band_positions() / 2) / band_positions());
    const int64_t most = bands > 3
                             ? band_positions()
                             : RoundUp(DivideRoundingUp(positions.size(), bands), kPaddedTileRows);
    const auto share_at = [all = streams.begin()->rows() * positions_in_image()](int64_t position) {
      return static_cast<double>(position) / static_cast<double>(std::max<int64_t>(all, 1));
    };
    Band band = NewBand(most, scratch, {streams, share_at(positions.begin)});
    for (int64_t first = positions.begin; first < positions.end; first += most) {
      band.positions = {first, std::min(positions.end, first + most)};
      // Prefetches the next band, whose last positions also read the image rows below.
      band.prefetcher.AimAt(
          share_at(std::min(positions.end, first + 2 * most + 2 * sizes_.across)));
      body(band);
    }
  }

  // Returns the layout of the packed filters. SIMD vectors run along a product's result: the output
  // channels going forward, and the input channels going backward.
  virtual Filters LayFilters(bool backward) const {
    const int64_t stride = InOddLines(backward ? sizes_.depth : sizes_.width);
    const int64_t rows = RoundUp(backward ? sizes_.width : sizes_.depth, kPaddedTileRows);
    const int64_t part = InOddLines(rows * stride);
    return {part, backward ? 1 : stride, backward ? stride : 1, sizes_.parts * part};
  }
  virtual void Pack(const FilterRun& run, float scale, const Filters& to) const = 0;
  // Unpacks the sum of `count` sets of filters, each `step` floats after the one before.
  virtual void Unpack(const Filters& from, int64_t count, int64_t step, const FilterRun& run,
                      bool add) const = 0;

  virtual void Gather(const Matrix& x, Range positions, const BandRows& inputs) const = 0;
  // The reverse of Gather (col2im). It adds to dx.
  virtual void Scatter(const BandRows& dinputs, Range positions, const Matrix& dx) const = 0;
  virtual void Finish(const BandRows& outputs, Range positions, Finisher finisher) const = 0;
  // The reverse of Finish. It also adds to dbias, which must be padded to whole vectors.
  virtual void Spread(OutputGradient dy, Range positions, const BandRows& doutputs,
                      float* dbias) const = 0;

  // Computes the band's outputs from its inputs, for the given parts.
  virtual void Multiply(const Filters& filters, Band& band, Range parts) const {
    const float* end = filters.fits_in_cache() ? nullptr : filters.At(parts.end);
    for (int64_t part = parts.begin; part < parts.end; ++part) {
      MultiplyPadded({band.inputs.At(0, part), band.inputs.stride, 1, filters.At(part),
                      filters.input_step, band.outputs.At(0, part), band.outputs.stride,
                      band.size(), sizes_.width, sizes_.depth, /*add=*/false, end},
                     band.prefetcher);
    }
  }

  // Computes the gradient of the band's inputs from that of its outputs, overwriting the inputs.
  virtual void MultiplyBack(const Filters& filters, Band& band) const {
    for (int64_t part = 0; part < sizes_.parts; ++part) {
      MultiplyPadded(
          {band.outputs.At(0, part), band.outputs.stride, 1, filters.At(part), filters.output_step,
           band.inputs.At(0, part), band.inputs.stride, band.size(), sizes_.depth, sizes_.width},
          band.prefetcher);
    }
  }

  // Adds to the filters' gradient, from the band's inputs and the gradient of its outputs.
  virtual void AddFilterGradients(Band& band, const Filters& dfilters) const {
    for (int64_t part = 0; part < sizes_.parts; ++part) {
      MultiplyPadded({band.inputs.At(0, part), 1, band.inputs.stride, band.outputs.At(0, part),
                      band.outputs.stride, dfilters.At(part), dfilters.input_step, sizes_.depth,
                      sizes_.width, band.size(),
                      /*add=*/true},
                     band.prefetcher);
    }
  }

  // The usual size of a band: a whole number of tiles, and enough to repay reading the filters.
  // Filters of many channels come from memory for each band, so their bands are larger.
  virtual int64_t band_positions() const {
    return 48 * std::clamp<int64_t>(std::min(sizes_.depth, sizes_.width) / 64, 1, 4);
  }

 protected:
  const op::ConvShape& shape() const { return shape_; }
  const Sizes& sizes() const { return sizes_; }

  // Calls body(row in the band, position) for each position.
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
