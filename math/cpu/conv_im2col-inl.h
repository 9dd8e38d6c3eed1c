// The im2col and depthwise methods, whose positions are single output pixels. Included by conv.cc.

// One line of an image, with zeros on both sides.
struct ImageLine {
  // Copies `count` runs, which start at `left` and are `step` apart, to column `col` of the
  // patches. It copies whole pieces where it can, so it may write a little past each run.
  template <int64_t kPiece>
  HWY_INLINE void CopyRuns(int64_t left, int64_t step, int64_t run, const BandRows& patches,
                           int64_t col, int64_t count) const {
    const int64_t last_whole = std::min(width - run, readable - RoundUp(run, kPiece));
    const int64_t end = left + count * step;
    const int64_t stride = patches.stride;
    const float* line = values;
    float* patch = patches.At(0) + col;
    for (; left < std::min<int64_t>(0, end); left += step, patch += stride)
      CopyPadded(left, run, patch);
    for (; left < std::min(last_whole + 1, end); left += step, patch += stride) {
      for (int64_t at = 0; at < run; at += kPiece)
        hwy::CopyBytes<kPiece * sizeof(float)>(line + left + at, patch + at);
    }
    for (; left < end; left += step, patch += stride) CopyPadded(left, run, patch);
  }

  HWY_NOINLINE void CopyPadded(int64_t left, int64_t run, float* patch) const {
    for (int64_t at = left; at < left + run; ++at)
      patch[at - left] = at >= 0 && at < width ? values[at] : 0;
  }

  const float* values;
  int64_t width;     // 0 for a line in the padding.
  int64_t readable;  // The number of floats up to the end of the batch.
};

// im2col, which handles any convolution. A part is a group, and its inputs are the patch of pixels
// under the kernel.
class Im2colMethod : public ConvMethod {
 public:
  explicit Im2colMethod(const op::ConvShape& shape)
      : ConvMethod(shape, {shape.window.down.outputs(), shape.window.across.outputs(), shape.groups,
                           shape.fan_in(), shape.group_outputs()}),
        group_inputs_(shape.group_inputs()) {}

  PackedWeightCache::Format format() const override { return PackedWeightCache::Format::kIm2col; }

  void Pack(const FilterRun& run, float scale, const Filters& to) const override {
    for (int64_t tap = 0; tap < shape().window.taps(); ++tap) {
      float* packed = Packed(run.first, tap, to);
      for (int64_t i = 0; i < run.count; ++i) packed[i] = scale * run.taps[i * run.step + tap];
    }
  }

  void Unpack(const Filters& from, int64_t count, int64_t step, const FilterRun& run,
              bool add) const override {
    for (int64_t tap = 0; tap < shape().window.taps(); ++tap) {
      const float* packed = Packed(run.first, tap, from);
      for (int64_t i = 0; i < run.count; ++i) {
        float sum = add ? run.taps[i * run.step + tap] : 0;
        for (int64_t set = 0; set < count; ++set) sum += packed[set * step + i];
        run.taps[i * run.step + tap] = sum;
      }
    }
  }

  void Gather(const Matrix& x, Range positions, const BandRows& inputs) const override {
    if (shape().groups == 1 && shape().window.across.dilation == 1 && group_inputs_ < kLanes)
      return shape().window.across.kernel * group_inputs_ <= 4
                 ? GatherLines<4>(x, positions, inputs)
                 : GatherLines<kFloatsInLine>(x, positions, inputs);
    ForRuns(x, positions, inputs, [](const float* pixels, float* patch, int64_t count) HWY_ATTR {
      ForChunks(count, [=](auto chunk) HWY_ATTR {
        Widened(chunk).Store(pixels == nullptr ? 0.0F : chunk.Load(pixels), patch);
      });
    });
  }

  void Scatter(const BandRows& dinputs, Range positions, const Matrix& dx) const override {
    ForRuns(dx, positions, dinputs, [](float* pixels, const float* patch, int64_t count) HWY_ATTR {
      if (pixels == nullptr) return;
      ForChunks(count, [=](auto chunk) HWY_ATTR {
        chunk.Write(Widened(chunk).Load(patch), pixels, /*add=*/true);
      });
    });
  }

  void Finish(const BandRows& outputs, Range positions, Finisher finisher) const override {
    ForOutputs(outputs, positions,
               [=](auto chunk, float* sums, int64_t at, int64_t channel)
                   HWY_ATTR { finisher.Store(chunk, Widened(chunk).Load(sums), at, channel); });
  }

  void Spread(OutputGradient dy, Range positions, const BandRows& doutputs,
              float* dbias) const override {
    ForOutputs(doutputs, positions, [=](auto chunk, float* dsums, int64_t at, int64_t) HWY_ATTR {
      Widened(chunk).Store(dy.Load(chunk, at), dsums);
    });
    for (int64_t part = 0; part < sizes().parts; ++part) {
      SumRows(doutputs.At(0, part), positions.size(), doutputs.stride, sizes().width,
              dbias + part * sizes().width, /*add=*/true);
    }
  }

 private:
  virtual float* Packed(FilterId id, int64_t tap, const Filters& filters) const {
    return filters.At(id.group, tap * group_inputs_ + id.input, id.output);
  }

  // Gather for images of few channels, where finding a run would take longer than copying it. So
  // each line of the kernel is copied for all the positions in a line of the output, kPiece floats
  // at a time.
  template <int64_t kPiece>
  void GatherLines(const Matrix x, Range positions, const BandRows band) const {
    const op::WindowAxis down = shape().window.down;
    const op::WindowAxis across = shape().window.across;
    const int64_t channels = group_inputs_;
    const int64_t run = across.kernel * channels;
    const int64_t line_size = across.size * channels;
    const Sizes grid = sizes();
    for (int64_t position = positions.begin, count = 0; position < positions.end;
         position += count) {
      const int64_t line = position / grid.across;
      const int64_t col = position % grid.across;
      count = std::min(grid.across - col, positions.end - position);
      for (int64_t i = 0; i < down.kernel; ++i) {
        const int64_t row = down.Source(line % grid.down, i);
        const int64_t width = down.Holds(row) ? line_size : 0;
        const int64_t start = (line / grid.down * down.size + row) * line_size;
        const ImageLine pixels{x.Row(0) + (width > 0 ? start : 0), width, x.size() - start};
        pixels.CopyRuns<kPiece>(across.Source(col, 0) * channels, across.stride * channels, run,
                                band.From(position - positions.begin), i * run, count);
      }
    }
  }

  // Calls body(pixels, patch, count) for each run of values that is contiguous in both the image
  // and the patch, in the band's order. `pixels` is null in the padding.
  template <typename Body>
  HWY_INLINE void ForRuns(const Matrix images, Range positions, const BandRows band,
                          const Body& body) const {
    const op::WindowAxis down = shape().window.down;
    const op::WindowAxis across = shape().window.across;
    const int64_t groups = shape().groups;
    const int64_t channels = shape().in_channels;
    const int64_t part = group_inputs_;
    const int64_t line_size = across.size * channels;
    const bool lines_are_runs = groups == 1 && across.dilation == 1;
    ForPositions(positions, [&](int64_t row, Position at) HWY_ATTR {
      const int64_t top = down.Source(at.row, 0);
      const int64_t left = across.Source(at.col, 0);
      int64_t corner = (at.image * down.size + top) * line_size + left * channels;
      if (lines_are_runs && top >= 0 && top + down.span() <= down.size && left >= 0 &&
          left + across.kernel <= across.size) {
        const int64_t run = across.kernel * channels;
        for (int64_t i = 0; i < down.kernel; ++i)
          body(images.Row(0) + corner + i * down.dilation * line_size, band.At(row) + i * run, run);
        return;
      }
      for (int64_t group = 0; group < groups; ++group, corner += part) {
        float* patch = band.At(row, group);
        for (int64_t i = 0; i < down.span(); i += down.dilation) {
          for (int64_t j = 0; j < across.span(); j += across.dilation, patch += part) {
            const bool inside = down.Holds(top + i) && across.Holds(left + j);
            body(inside ? images.Row(0) + corner + i * line_size + j * channels : nullptr, patch,
                 part);
          }
        }
      }
    });
  }

  // Calls body(chunk, the part's outputs in the band, their offset in y, their first channel).
  template <typename Body>
  HWY_INLINE void ForOutputs(const BandRows band, Range positions, const Body& body) const {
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

// For groups of one channel, whose matrix products would use one SIMD lane each. It gathers the
// same patches as an ungrouped convolution, and multiplies them element-wise.
class DepthwiseMethod final : public Im2colMethod {
 public:
  static bool Suits(const op::ConvShape& shape) {
    return shape.groups == shape.in_channels && shape.groups == shape.out_channels;
  }

  explicit DepthwiseMethod(const op::ConvShape& shape)
      : Im2colMethod({shape.window, shape.in_channels, shape.out_channels}) {}

  PackedWeightCache::Format format() const override {
    return PackedWeightCache::Format::kDepthwise;
  }

  // The filters are a single row, laid out like a patch.
  Filters LayFilters(bool /*backward*/) const override {
    return {.input_step = 1, .size = RoundUp(sizes().depth, kFloatsInLine)};
  }

  void Multiply(const Filters& filters, Band& band, Range /*parts*/) const override {
    const Sizes size = sizes();
    for (int64_t row = 0; row < band.size(); ++row) {
      band.prefetcher.FetchSome();
      ForChunks(size.width,
                [=, patch = band.inputs.At(row), sums = band.outputs.At(row)](auto chunk) HWY_ATTR {
                  Real sum = 0.0F;
                  for (int64_t at = 0; at < size.depth; at += size.width)
                    sum = MulAdd(chunk.Load(patch + at), chunk.Load(filters.data + at), sum);
                  Widened(chunk).Store(sum, sums);
                });
    }
  }

  void MultiplyBack(const Filters& filters, Band& band) const override {
    const Sizes size = sizes();
    for (int64_t row = 0; row < band.size(); ++row) {
      band.prefetcher.FetchSome();
      ForChunks(size.width, [=, dpatch = band.inputs.At(row),
                             dsums = band.outputs.At(row)](auto chunk) HWY_ATTR {
        const Real dsum = chunk.Load(dsums);
        for (int64_t at = 0; at < size.depth; at += size.width)
          chunk.Store(dsum * chunk.Load(filters.data + at), dpatch + at);
      });
    }
  }

  void AddFilterGradients(Band& band, const Filters& dfilters) const override {
    for (int64_t at = 0; at < sizes().depth; at += sizes().width) {
      SumBlock(
          {0, band.size()}, {0, sizes().width}, dfilters.data + at, /*add=*/true,
          [at, inputs = band.inputs, doutputs = band.outputs](int64_t row, auto chunk)
              HWY_ATTR { return chunk.Load(inputs.At(row) + at) * chunk.Load(doutputs.At(row)); });
    }
  }

 private:
  // The filters are small, so bands are kept small enough for the L1 cache.
  int64_t band_positions() const override { return 8; }

  float* Packed(FilterId id, int64_t tap, const Filters& filters) const override {
    return filters.At(0, tap * sizes().width + id.group);
  }
};
