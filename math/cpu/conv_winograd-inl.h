// Winograd's F(2 x 2, 3 x 3), as in Lavin and Gray, 2015. Included by conv.cc.
//
// A position is a tile of 2 x 2 outputs, which reads 4 x 4 pixels. After the pixels and the filters
// are transformed, it takes 16 multiplications instead of 36. The transforms only add, subtract and
// halve, so the result is about as accurate as a direct sum. Each transform is a 1D step that is
// applied to the columns and then to the rows.

// Applies step(line) to each column of a square, and then to each row of the result.
template <size_t kFrom, size_t kTo, typename T, typename Step>
HWY_INLINE void TransformSquare(const T (&from)[kFrom * kFrom], T (&to)[kTo * kTo],
                                const Step& step) {
  T half[kTo * kFrom];
  HWY_UNROLL(4) for (size_t col = 0; col < kFrom; ++col) step(from + col, half + col, kFrom);
  HWY_UNROLL(4) for (size_t row = 0; row < kTo; ++row) step(half + row * kFrom, to + row * kTo, 1);
}

class WinogradMethod final : public ConvMethod {
 public:
  // With fewer channels, the transforms cost more than they save.
  static bool Suits(const op::ConvShape& shape) {
    const auto is_plain = [](const op::WindowAxis& axis) {
      return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1;
    };
    return is_plain(shape.window.down) && is_plain(shape.window.across) && shape.groups == 1 &&
           shape.in_channels >= 8;
  }

  explicit WinogradMethod(const op::ConvShape& shape)
      : ConvMethod(shape, {DivideRoundingUp(shape.window.down.outputs(), 2),
                           DivideRoundingUp(shape.window.across.outputs(), 2), kParts,
                           shape.in_channels, shape.out_channels}) {}

  PackedWeightCache::Format format() const override { return PackedWeightCache::Format::kWinograd; }

  // The run is packed as a whole vector, for which the filters' padding has room.
  void Pack(const FilterRun& run, float scale, const Filters& to) const override {
    HWY_ALIGN float by_tap[kTaps][kLanes] = {};
    for (int64_t i = 0; i < run.count; ++i) {
      HWY_UNROLL(9)
      for (int tap = 0; tap < kTaps; ++tap) by_tap[tap][i] = run.taps[i * run.step + tap];
    }
    Real filter[kTaps];
    Real parts[kParts];
    HWY_UNROLL(9)
    for (int tap = 0; tap < kTaps; ++tap) filter[tap] = scale * Chunk<true>().Load(by_tap[tap]);
    TransformSquare<3, 4>(filter, parts, [](const Real* g, Real* u, size_t n) HWY_ATTR {
      u[0] = g[0];
      u[n] = 0.5F * (g[0] + g[2 * n] + g[n]);
      u[2 * n] = 0.5F * (g[0] + g[2 * n] - g[n]);
      u[3 * n] = g[2 * n];
    });
    HWY_UNROLL(16) for (int part = 0; part < kParts; ++part) {
      Chunk<true>().Store(parts[part], to.At(part, run.first.input, run.first.output));
    }
  }

  void Unpack(const Filters& from, int64_t count, int64_t step, const FilterRun& run,
              bool add) const override {
    Real parts[kParts];
    Real filter[kTaps];
    HWY_UNROLL(16) for (int part = 0; part < kParts; ++part) {
      const float* first = from.At(part, run.first.input, run.first.output);
      parts[part] = Chunk<true>().Load(first);
      for (int64_t i = 1; i < count; ++i)
        parts[part] = parts[part] + Chunk<true>{i * step}.Load(first);
    }
    TransformSquare<4, 3>(parts, filter, [](const Real* u, Real* g, size_t n) HWY_ATTR {
      g[0] = u[0] + 0.5F * (u[n] + u[2 * n]);
      g[n] = 0.5F * (u[n] - u[2 * n]);
      g[2 * n] = u[3 * n] + 0.5F * (u[n] + u[2 * n]);
    });
    HWY_ALIGN float by_tap[kTaps][kLanes];
    HWY_UNROLL(9)
    for (int tap = 0; tap < kTaps; ++tap) Chunk<true>().Store(filter[tap], by_tap[tap]);
    for (int64_t i = 0; i < run.count; ++i) {
      float* taps = run.taps + i * run.step;
      HWY_UNROLL(9)
      for (int tap = 0; tap < kTaps; ++tap) taps[tap] = by_tap[tap][i] + (add ? taps[tap] : 0);
    }
  }

  void Gather(const Matrix& x, Range positions, const BandRows& inputs) const override {
    ForInputSquares(positions, [band = inputs, values = x.Row(0)](auto chunk, int64_t row,
                                                                  const int64_t* at) HWY_ATTR {
      Real pixels[kParts];
      Real parts[kParts];
      HWY_UNROLL(16)
      for (int i = 0; i < kParts; ++i)
        pixels[i] = at[i] == kOutside ? 0.0F : chunk.Load(values + at[i]);
      TransformSquare<4, 4>(pixels, parts, [](const Real* d, Real* v, size_t n) HWY_ATTR {
        v[0] = d[0] - d[2 * n];
        v[n] = d[n] + d[2 * n];
        v[2 * n] = d[2 * n] - d[n];
        v[3 * n] = d[n] - d[3 * n];
      });
      StoreParts(Widened(chunk), parts, band, row);
    });
  }

  void Scatter(const BandRows& dinputs, Range positions, const Matrix& dx) const override {
    ForInputSquares(positions, [band = dinputs, values = dx.Row(0)](auto chunk, int64_t row,
                                                                    const int64_t* at) HWY_ATTR {
      Real parts[kParts];
      Real pixels[kParts];
      LoadParts(Widened(chunk), band, row, parts);
      TransformSquare<4, 4>(parts, pixels, [](const Real* v, Real* d, size_t n) HWY_ATTR {
        d[0] = v[0];
        d[n] = v[n] - v[2 * n] + v[3 * n];
        d[2 * n] = v[n] + v[2 * n] - v[0];
        d[3 * n] = -v[3 * n];
      });
      HWY_UNROLL(16) for (int i = 0; i < kParts; ++i) {
        if (at[i] != kOutside) chunk.Write(pixels[i], values + at[i], /*add=*/true);
      }
    });
  }

  void Finish(const BandRows& outputs, Range positions, Finisher finisher) const override {
    ForOutputSquares(
        positions, [band = outputs, finisher](auto chunk, int64_t row, const int64_t* at) HWY_ATTR {
          Real parts[kParts];
          Real sums[4];
          LoadParts(Widened(chunk), band, row, parts);
          TransformSquare<4, 2>(parts, sums, [](const Real* m, Real* y, size_t n) HWY_ATTR {
            y[0] = m[0] + m[n] + m[2 * n];
            y[n] = m[n] - m[2 * n] - m[3 * n];
          });
          HWY_UNROLL(4) for (int i = 0; i < 4; ++i) {
            if (at[i] != kOutside) finisher.Store(chunk, sums[i], at[i], 0);
          }
        });
  }

  void Spread(OutputGradient dy, Range positions, const BandRows& doutputs,
              float* dbias) const override {
    ForOutputSquares(positions, [band = doutputs, dy, dbias](auto chunk, int64_t row,
                                                             const int64_t* at) HWY_ATTR {
      Real dsums[4];
      Real parts[kParts];
      HWY_UNROLL(4)
      for (int i = 0; i < 4; ++i) dsums[i] = at[i] == kOutside ? 0.0F : dy.Load(chunk, at[i]);
      TransformSquare<2, 4>(dsums, parts, [](const Real* y, Real* m, size_t n) HWY_ATTR {
        m[0] = y[0];
        m[n] = y[0] + y[n];
        m[2 * n] = y[0] - y[n];
        m[3 * n] = -y[n];
      });
      StoreParts(Widened(chunk), parts, band, row);
      Widened(chunk).Write(parts[kPartOfAllFour], dbias, /*add=*/true);
    });
  }

 private:
  static constexpr int kTaps = 9;
  static constexpr int kParts = 16;
  static constexpr int kPartOfAllFour = 5;  // After Spread, this part is the sum of the 2 x 2 tile.
  static constexpr int64_t kOutside = -1;

  static HWY_INLINE void LoadParts(Chunk<true> chunk, const BandRows& band, int64_t row,
                                   Real* parts) {
    HWY_UNROLL(16) for (int i = 0; i < kParts; ++i) parts[i] = chunk.Load(band.At(row, i));
  }

  static HWY_INLINE void StoreParts(Chunk<true> chunk, const Real* parts, const BandRows& band,
                                    int64_t row) {
    HWY_UNROLL(16) for (int i = 0; i < kParts; ++i) chunk.Store(parts[i], band.At(row, i));
  }

  // Calls body(chunk, row in the band, the offset of each pixel of the position's square) for all
  // channels. `down` and `across` give the size and padding of the images that hold the squares.
  template <int kSide, typename Body>
  HWY_INLINE void ForSquares(Range positions, op::WindowAxis down, op::WindowAxis across,
                             int64_t channels, const Body& body) const {
    ForPositions(positions, [&](int64_t row, Position position) HWY_ATTR {
      int64_t at[kSide * kSide];
      const int64_t top = 2 * position.row - down.padding;
      const int64_t left = 2 * position.col - across.padding;
      const int64_t corner = ((position.image * down.size + top) * across.size + left) * channels;
      HWY_UNROLL(4) for (int i = 0; i < kSide; ++i) {
        HWY_UNROLL(4) for (int j = 0; j < kSide; ++j) {
          const bool inside = down.Holds(top + i) && across.Holds(left + j);
          at[i * kSide + j] = inside ? corner + (i * across.size + j) * channels : kOutside;
        }
      }
      ForChunks(channels, [&](auto chunk) HWY_ATTR { body(chunk, row, at); });
    });
  }

  template <typename Body>
  HWY_INLINE void ForInputSquares(Range positions, const Body& body) const {
    ForSquares<4>(positions, shape().window.down, shape().window.across, shape().in_channels, body);
  }

  template <typename Body>
  HWY_INLINE void ForOutputSquares(Range positions, const Body& body) const {
    ForSquares<2>(positions, {shape().window.down.outputs()}, {shape().window.across.outputs()},
                  shape().out_channels, body);
  }
};
