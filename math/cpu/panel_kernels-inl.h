// The inner loops of packed_product.cc: widening weights, the micro-kernel for float formats, and
// quantising activations for the integer micro-kernels.

using IntTag = hn::RebindToSigned<Tag>;

HWY_INLINE Real LoadHalves(const void* from) {
  const hn::Rebind<hwy::float16_t, Tag> narrow;
  return hn::PromoteTo(Tag(), hn::LoadU(narrow, static_cast<const hwy::float16_t*>(from)));
}

// Value number `at` of the words of kLanes rows. A quantised one is still rotated and unscaled.
template <WeightFormat kFormat>
HWY_INLINE Real LoadWeights(const std::byte* words, [[maybe_unused]] int64_t at) {
  if constexpr (kFormat == WeightFormat::kFloat32) {
    return hn::LoadU(Tag(), reinterpret_cast<const float*>(words));
  } else if constexpr (kFormat == WeightFormat::kFloat16) {
    return LoadHalves(words);
  } else {
    const auto bits = hn::LoadU(IntTag(), reinterpret_cast<const int32_t*>(words));
    if constexpr (kFormat == WeightFormat::kBFloat16) {
      return hn::BitCast(
          Tag(), at == 0 ? hn::ShiftLeft<16>(bits) : hn::And(bits, hn::Set(IntTag(), ~0xffff)));
    } else {
      constexpr FormatInfo kInfo = InfoOf(kFormat);
      const auto shifted = hn::ShiftRightSame(bits, static_cast<int>(at % 4 * 8 + at / 4 * 4));
      return Real(
                 hn::ConvertTo(Tag(), hn::And(shifted, hn::Set(IntTag(), (1 << kInfo.bits) - 1)))) -
             static_cast<float>(kInfo.zero_point);
    }
  }
}

// Multiplies kRows rows by kVectors vectors of the strip's columns, from `first_col` on.
template <WeightFormat kFormat, int64_t kRows, int64_t kVectors>
HWY_NOINLINE void MultiplyFloatColumns(const PanelTile& tile, int64_t first_col) {
  constexpr FormatInfo kInfo = InfoOf(kFormat);
  constexpr int64_t kPanels = DivideRoundingUp(kVectors * kLanes, kPanelRows);
  const int64_t panel_bytes = tile.panel_bytes;
  const int64_t a_stride = tile.a_stride;
  const int64_t ahead_step = tile.ahead_step;
  const auto offset_of = [panel_bytes](int64_t col) {
    return col / kPanelRows * panel_bytes + col % kPanelRows * InfoOf(kFormat).word_bytes;
  };
  const std::byte* words = tile.words + offset_of(first_col);
  uintptr_t ahead = tile.ahead + offset_of(first_col);
  float* totals = tile.sums + first_col;
  Real sums[kRows][kVectors];
  const float* a = tile.a;
  const auto add_term = [&](int64_t at) HWY_ATTR __attribute__((always_inline)) {
    Real weights[kVectors];
    HWY_UNROLL(8) for (int64_t v = 0; v < kVectors; ++v) {
      weights[v] = LoadWeights<kFormat>(words + offset_of(v * kLanes), at);
    }
    HWY_UNROLL(8) for (int64_t r = 0; r < kRows; ++r) {
      const Real factor = a[r * a_stride + at];
      HWY_UNROLL(8)
      for (int64_t v = 0; v < kVectors; ++v) sums[r][v] = MulAdd(factor, weights[v], sums[r][v]);
    }
  };
  if (!tile.continues) {
    for (int64_t r = 0; r < kRows; ++r)
      std::fill_n(totals + r * kColsInStrip, kVectors * kLanes, 0.0F);
  }
  for (int64_t rest = tile.depth; rest > 0; rest -= kTermsInRun) {
    const int64_t terms = std::min(rest, kTermsInRun);
    HWY_UNROLL(8) for (auto& row : sums) { HWY_UNROLL(8) for (Real& sum : row) sum = 0.0F; }
    HWY_UNROLL(1) for (int64_t left = terms / kInfo.values_in_word(); left > 0; --left) {
      HWY_UNROLL(4) for (int64_t p = 0; p < kPanels; ++p) PrefetchWeights(ahead + p * panel_bytes);
      add_term(0);
      if constexpr (kInfo.values_in_word() == 2) {
        // Reloading the words is cheaper than keeping them in registers that the sums need.
        HWY_FENCE;
        add_term(1);
      }
      a += kInfo.values_in_word();
      words += kInfo.word_bytes * kPanelRows;
      ahead += ahead_step;
    }
    if (terms % kInfo.values_in_word() != 0) add_term(0);
    HideFromOptimizer(totals);
    HWY_UNROLL(8) for (int64_t r = 0; r < kRows; ++r) {
      HWY_UNROLL(8) for (int64_t v = 0; v < kVectors; ++v) {
        Chunk<true>{v * kLanes}.Write(sums[r][v], totals + r * kColsInStrip, /*add=*/true);
      }
    }
  }
}

template <WeightFormat kFormat, int64_t kRows = kTileRows>
void MultiplyFloatTile(const PanelTile& tile) {
  if constexpr (kRows > 1) {
    if (tile.rows < kRows) return MultiplyFloatTile<kFormat, kRows - 1>(tile);
  }
  // A low tile takes more columns, to have enough sums to hide the latency of an FMA.
  constexpr int64_t kWide = std::min(kColsInStrip / kLanes, kRows <= 2 ? 8 / kRows : kTileVectors);
  constexpr int64_t kNarrow = std::min(kWide, kPanelRows / kLanes);
  const int64_t cols = tile.panels * kPanelRows;
  int64_t col = 0;
  for (; col + kWide * kLanes <= cols; col += kWide * kLanes)
    MultiplyFloatColumns<kFormat, kRows, kWide>(tile, col);
  for (; col < cols; col += kNarrow * kLanes)
    MultiplyFloatColumns<kFormat, kRows, kNarrow>(tile, col);
}

// The unscaled Hadamard transform of each lane, across kCount vectors.
template <int64_t kCount>
HWY_INLINE void HadamardAcross(Real* vectors) {
  if constexpr (kCount > 1) {
    for (int64_t i = 0; i < kCount / 2; ++i) {
      const Real other = vectors[kCount / 2 + i];
      vectors[kCount / 2 + i] = vectors[i] - other;
      vectors[i] = vectors[i] + other;
    }
    HadamardAcross<kCount / 2>(vectors);
    HadamardAcross<kCount / 2>(vectors + kCount / 2);
  }
}

// The unscaled Hadamard transform of the lanes of one vector.
template <int kDistance = 1>
HWY_INLINE Real HadamardWithin(Real x) {
  if constexpr (kDistance >= kLanes) {
    return x;
  } else {
    const auto lanes = hn::Iota(IntTag(), 0);
    const auto distance = hn::Set(IntTag(), kDistance);
    const Real other =
        hn::TableLookupLanes(x.lanes, hn::IndicesFromVec(Tag(), hn::Xor(lanes, distance)));
    const Real sign = Select(hn::RebindMask(Tag(), hn::TestBit(lanes, distance)), -1.0F, 1.0F);
    return HadamardWithin<2 * kDistance>(MulAdd(x, sign, other));
  }
}

struct ActivationRange {
  int32_t largest;
  int32_t weight_zero_point;
};

// A NaN spreads to the whole group in the rotation, and so reaches the result through the scale.
HWY_INLINE void QuantizeGroup(const float* x, ActivationRange range, QuantizedGroup& group) {
  constexpr int64_t kVectors = kGroupSize / kLanes;
  Real rotated[kVectors];
  for (int64_t v = 0; v < kVectors; ++v)
    rotated[v] = HadamardWithin(Chunk<true>{v * kLanes}.Load(x));
  HadamardAcross<kVectors>(rotated);
  auto largest = Abs(rotated[0]).lanes;
  for (int64_t v = 1; v < kVectors; ++v) largest = hn::Max(largest, Abs(rotated[v]).lanes);
  const Real limit = hn::MaxOfLanes(Tag(), largest);
  const Real factor = static_cast<float>(range.largest) / (limit + 1e-30F);
  const hn::Rebind<int8_t, Tag> bytes;
  auto sum = hn::Zero(IntTag());
  for (int64_t v = 0; v < kVectors; ++v) {
    const auto steps = hn::NearestInt((rotated[v] * factor).lanes);
    sum = hn::Add(sum, steps);
    hn::StoreU(hn::DemoteTo(bytes, steps), bytes, group.values + v * kLanes);
  }
  group.scale = hn::GetLane(limit.lanes) * (kHadamardScale / static_cast<float>(range.largest));
  // The sum is arbitrary after a NaN, so the product is made unsigned to let it wrap.
  const auto total = static_cast<uint32_t>(hn::GetLane(hn::SumOfLanes(IntTag(), sum)));
  group.correction = static_cast<int32_t>(total * -range.weight_zero_point);
}

// Group g of row r goes to groups[g * a.rows() + r].
void QuantizeRows(const Matrix a, ActivationRange range, QuantizedGroup* groups) {
  for (int64_t row = 0; row < a.rows(); ++row) {
    QuantizedGroup* group = groups + row;
    for (int64_t col = 0; col < a.cols(); col += kGroupSize, group += a.rows()) {
      const float* x = a.Row(row) + col;
      float padded[kGroupSize];
      if (const int64_t count = a.cols() - col; count < kGroupSize) {
        std::fill(std::copy_n(x, count, padded), padded + kGroupSize, 0.0F);
        x = padded;
      }
      QuantizeGroup(x, range, *group);
    }
  }
}
