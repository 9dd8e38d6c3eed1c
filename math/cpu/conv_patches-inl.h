// The methods whose positions are the output's pixels. Included by conv.cc.

// For any convolution. A part is a group, and its inputs are the pixels under the kernel.
class PatchMethod : public ConvMethod {
 public:
  explicit PatchMethod(const op::ConvShape& shape)
      : ConvMethod(shape, {shape.window.down.outputs(), shape.window.across.outputs(), shape.groups,
                           shape.fan_in(), shape.group_outputs()}),
        group_inputs_(shape.group_inputs()) {}

  void PackFilter(FilterId id, const float* taps, float scale, const Filters& to) const override {
    for (int64_t tap = 0; tap < shape().window.taps(); ++tap)
      *Packed(id, tap, to) = scale * taps[tap];
  }

  void AddUnpackedFilter(FilterId id, const Filters& from, float* taps) const override {
    for (int64_t tap = 0; tap < shape().window.taps(); ++tap) taps[tap] += *Packed(id, tap, from);
  }

  void Gather(const Matrix& x, Range positions, const Band& inputs) const override {
    ForRuns(x, positions, inputs, [](const float* pixels, float* patch, int64_t count) HWY_ATTR {
      ForChunks(count, [=](auto chunk) HWY_ATTR {
        Widened(chunk).Store(pixels == nullptr ? 0.0F : chunk.Load(pixels), patch);
      });
    });
  }

  void Scatter(const Band& dinputs, Range positions, const Matrix& dx) const override {
    ForRuns(dx, positions, dinputs, [](float* pixels, const float* patch, int64_t count) HWY_ATTR {
      if (pixels == nullptr) return;
      ForChunks(count, [=](auto chunk) HWY_ATTR {
        chunk.Write(Widened(chunk).Load(patch), pixels, /*add=*/true);
      });
    });
  }

  void Finish(const Band& outputs, Range positions, Finisher finisher) const override {
    ForOutputs(outputs, positions,
               [=](auto chunk, float* sums, int64_t at, int64_t channel)
                   HWY_ATTR { finisher.Store(chunk, Widened(chunk).Load(sums), at, channel); });
  }

  void Spread(SumGradients dy, Range positions, const Band& doutputs, float* dbias) const override {
    ForOutputs(doutputs, positions, [=](auto chunk, float* dsums, int64_t at, int64_t) HWY_ATTR {
      Widened(chunk).Store(dy.Load(chunk, at), dsums);
    });
    for (int64_t part = 0; part < sizes().parts; ++part) {
      SumBlock(
          {0, positions.size()}, {0, sizes().width}, dbias + part * sizes().width, /*add=*/true,
          [=](int64_t row, auto chunk) HWY_ATTR { return chunk.Load(doutputs.At(row, part)); });
    }
  }

 private:
  virtual float* Packed(FilterId id, int64_t tap, const Filters& filters) const {
    return filters.At(id.group, tap * group_inputs_ + id.input, id.output);
  }

  // Calls body(pixels, patch, count) for each run of values that lie side by side in both, in the
  // order of the band. The pixels are null in the padding.
  template <typename Body>
  HWY_INLINE void ForRuns(const Matrix images, Range positions, const Band band,
                          const Body& body) const {
    const op::WindowAxis down = shape().window.down;
    const op::WindowAxis across = shape().window.across;
    const int64_t groups = shape().groups;
    const int64_t channels = shape().in_channels;
    const int64_t part = group_inputs_;
    ForPositions(positions, [&](int64_t row, Position at) HWY_ATTR {
      const int64_t left = across.Source(at.col, 0);
      const bool is_one_run =
          groups == 1 && across.dilation == 1 && left >= 0 && left + across.kernel <= across.size;
      const int64_t run = is_one_run ? across.kernel : 1;
      for (int64_t group = 0; group < groups; ++group) {
        float* image = images.Row(at.image) + group * part;
        float* patch = band.At(row, group);
        for (int64_t i = 0; i < down.kernel; ++i) {
          const int64_t line = down.Source(at.row, i);
          for (int64_t j = 0; j < across.kernel; j += run, patch += run * part) {
            const int64_t col = left + j * across.dilation;
            const bool inside = down.Holds(line) && across.Holds(col);
            body(inside ? image + (line * across.size + col) * channels : nullptr, patch,
                 run * part);
          }
        }
      }
    });
  }

  // Calls body(chunk, the part in the band, where it starts in y, its first channel).
  template <typename Body>
  HWY_INLINE void ForOutputs(const Band band, Range positions, const Body& body) const {
    const int64_t parts = sizes().parts;
    const int64_t width = sizes().width;
    for (int64_t row = 0; row < positions.size(); ++row) {
      for (int64_t part = 0; part < parts; ++part) {
        const int64_t at = ((positions.begin + row) * parts + part) * width;
        ForChunks(width,
                  [&](auto chunk) HWY_ATTR { body(chunk, band.At(row, part), at, part * width); });
      }
    }
  }

  int64_t group_inputs_;
};

// For groups of one channel, whose products would fill one lane each. The patches are those of a
// convolution without groups, and are multiplied element by element.
class DepthwiseMethod final : public PatchMethod {
 public:
  static bool Suits(const op::ConvShape& shape) {
    return shape.groups == shape.in_channels && shape.groups == shape.out_channels;
  }

  explicit DepthwiseMethod(const op::ConvShape& shape)
      : PatchMethod({shape.window, shape.in_channels, shape.out_channels}) {}

  // One row, like a patch.
  Filters LayFilters(bool /*backward*/) const override {
    return {.input_step = 1, .size = RoundUp(sizes().depth, kFloatsInLine)};
  }

  void Multiply(const Band& inputs, const Filters& filters, int64_t count,
                const Band& outputs) const override {
    const Sizes size = sizes();
    for (int64_t row = 0; row < count; ++row) {
      ForChunks(size.width, [&, patch = inputs.At(row)](auto chunk) HWY_ATTR {
        Real sum = 0.0F;
        for (int64_t at = 0; at < size.depth; at += size.width)
          sum = MulAdd(chunk.Load(patch + at), chunk.Load(filters.data + at), sum);
        Widened(chunk).Store(sum, outputs.At(row));
      });
    }
  }

  void MultiplyBack(const Band& doutputs, const Filters& filters, int64_t count,
                    const Band& dinputs) const override {
    const Sizes size = sizes();
    for (int64_t row = 0; row < count; ++row) {
      ForChunks(size.width, [&, patch = dinputs.At(row)](auto chunk) HWY_ATTR {
        const Real dsum = chunk.Load(doutputs.At(row));
        for (int64_t at = 0; at < size.depth; at += size.width)
          chunk.Store(dsum * chunk.Load(filters.data + at), patch + at);
      });
    }
  }

  void AddFilterGradients(const Band& inputs, const Band& doutputs, int64_t count,
                          const Filters& dfilters) const override {
    for (int64_t at = 0; at < sizes().depth; at += sizes().width) {
      SumBlock({0, count}, {0, sizes().width}, dfilters.data + at, /*add=*/true,
               [=](int64_t row, auto chunk) HWY_ATTR {
                 return chunk.Load(inputs.At(row) + at) * chunk.Load(doutputs.At(row));
               });
    }
  }

 private:
  float* Packed(FilterId id, int64_t tap, const Filters& filters) const override {
    return filters.At(0, tap * sizes().width + id.group);
  }
};
