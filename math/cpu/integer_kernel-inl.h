// The micro-kernel for int8 and int4 weights. integer_kernels.cc includes it once for each
// instruction set, after that set's `Isa`.

template <int kBits, int64_t kRows, int64_t kPanels>
HWY_NOINLINE void MultiplyPanels(const PanelTile& tile, int64_t first_panel) {
  constexpr int64_t kVectorsInPanel = kPanelRows / Isa::kLanes;
  constexpr int64_t kVectors = kPanels * kVectorsInPanel;
  constexpr int64_t kWordsInGroup = kGroupSize * kBits / 32;
  constexpr int64_t kLineBytes = 4 * kPanelRows;
  const int64_t panel_bytes = tile.panel_bytes;
  const int64_t ahead_step = tile.ahead_step;
  const std::byte* words = tile.words + first_panel * panel_bytes;
  const std::byte* scales = words + tile.depth / kGroupSize * kWordsInGroup * kLineBytes;
  uintptr_t ahead = tile.ahead + first_panel * panel_bytes;
  float* totals = tile.sums + first_panel * kPanelRows;
  // Where vector v lies, given its first panel's `start` and the bytes that a lane takes.
  const auto vector_at = [panel_bytes](const std::byte* start, int64_t v, int64_t lane_bytes) {
    return start + v / kVectorsInPanel * panel_bytes +
           v % kVectorsInPanel * Isa::kLanes * lane_bytes;
  };

  const QuantizedGroup* a = tile.groups;
  for (int64_t done = 0; done < tile.depth; done += kGroupSize, a += tile.a_stride) {
    typename Isa::Ints sums[kRows][kVectors];
    HWY_UNROLL(8) for (int64_t r = 0; r < kRows; ++r) {
      HWY_UNROLL(4) for (auto& sum : sums[r]) sum = Isa::template Start<kBits>(a[r].correction);
    }
    HWY_UNROLL(1) for (int64_t word = 0; word < kWordsInGroup; ++word) {
      HWY_UNROLL(4) for (int64_t p = 0; p < kPanels; ++p) PrefetchWeights(ahead + p * panel_bytes);
      HWY_UNROLL(2) for (int part = 0; part < 8 / kBits; ++part) {
        typename Isa::Bytes weights[kVectors];
        HWY_UNROLL(4) for (int64_t v = 0; v < kVectors; ++v) {
          weights[v] = Isa::template Load<kBits>(vector_at(words, v, 4), part);
        }
        HWY_UNROLL(8) for (int64_t r = 0; r < kRows; ++r) {
          int32_t four_values = 0;
          std::memcpy(&four_values, a[r].values + word * (32 / kBits) + 4 * part, 4);
          HWY_UNROLL(4) for (int64_t v = 0; v < kVectors; ++v) {
            sums[r][v] = Isa::template AddDots<kBits>(sums[r][v], weights[v], four_values);
          }
        }
      }
      words += kLineBytes;
      ahead += ahead_step;
    }
    HideFromOptimizer(totals);
    HWY_UNROLL(4) for (int64_t v = 0; v < kVectors; ++v) {
      const std::byte* halves = vector_at(scales, v, 2);
      PrefetchWeights(reinterpret_cast<uintptr_t>(halves) + kPanelsInStrip * panel_bytes);
      const auto weight_scales = Isa::LoadHalves(halves);
      HWY_UNROLL(8) for (int64_t r = 0; r < kRows; ++r) {
        Isa::template AddScaled<kBits>(sums[r][v], weight_scales, a[r].scale,
                                       totals + r * kColsInStrip + v * Isa::kLanes);
      }
    }
    scales += 2 * kPanelRows;
  }
}

template <int kBits, int64_t kRows = Isa::kTileRows>
void MultiplyIntegerTile(const PanelTile& tile) {
  if constexpr (kRows > 1) {
    if (tile.rows < kRows) return MultiplyIntegerTile<kBits, kRows - 1>(tile);
  }
  std::memset(tile.sums, 0, kRows * kColsInStrip * sizeof(float));
  constexpr int64_t kPanels = Isa::PanelsAtOnce(kRows);
  int64_t panel = 0;
  for (; panel + kPanels <= tile.panels; panel += kPanels)
    MultiplyPanels<kBits, kRows, kPanels>(tile, panel);
  for (; panel < tile.panels; ++panel) MultiplyPanels<kBits, kRows, 1>(tile, panel);
}

constexpr IntegerKernel kKernel = {Isa::kName,
                                   4 * Isa::kLanes,
                                   Isa::kTileRows,
                                   Isa::kLargestActivation,
                                   MultiplyIntegerTile<8>,
                                   MultiplyIntegerTile<4>};
