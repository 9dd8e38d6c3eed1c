// The matrix product used by convolutions. Included by conv.cc, for each instruction set.

inline constexpr bool kHasWideTiles = HWY_TARGET <= HWY_AVX3 || HWY_ARCH_ARM_A64;
// The tile that stays in registers has 24 of AVX-512's 32, or 12 of 16. With 32 registers, a strip
// of four vectors has tiles of six rows instead.
inline constexpr int64_t kPaddedTileRows = kHasWideTiles ? 8 : 4;
inline constexpr int64_t kPaddedTileVectors = kHasWideTiles ? 4 : 3;
inline constexpr int64_t kPaddedTileDepth = 128;  // This many rows of b fit in the L1 cache.

// Prefetches the images of the next band, a few lines before each tile of a product. Memory traffic
// then overlaps the computation, and the steps after the product need not wait for it.
class Prefetcher {
 public:
  // The matrices must be contiguous or absent. A "share" is a fraction of a matrix, from 0 to 1.
  Prefetcher(std::initializer_list<Matrix> matrices, double first_share) {
    for (const Matrix& matrix : matrices) {
      if (!matrix) continue;
      const auto first = static_cast<int64_t>(first_share * static_cast<double>(matrix.size()));
      streams_.at(count_++) = {matrix.Row(0), matrix.size(), first, first};
    }
  }

  void AimAt(double share) {
    for (Stream& stream : std::span(streams_).first(count_)) {
      stream.next = stream.end;
      stream.end = static_cast<int64_t>(std::min(share, 1.0) * static_cast<double>(stream.size));
    }
    current_ = 0;
  }

  HWY_INLINE void FetchSome() {
    if (current_ == count_) return;
    Stream& stream = streams_[current_];
    const int64_t end = std::min(stream.end, stream.next + kLinesAtOnce * kFloatsInLine);
    for (int64_t at = stream.next; at < end; at += kFloatsInLine)
      __builtin_prefetch(stream.values + at, /*rw=*/0, /*locality=*/2);
    stream.next = end;
    if (end == stream.end) ++current_;
  }

 private:
  static constexpr int64_t kLinesAtOnce = 16;

  struct Stream {
    const float* values;
    int64_t size;
    int64_t next;
    int64_t end;
  };

  std::array<Stream, 4> streams_{};
  size_t count_ = 0;
  size_t current_ = 0;
};

// c = a b, in scratch memory that is padded to whole tiles, so edges need no special code. Values
// in the padding never reach a result that is used.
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
  // The end of the memory that b lies in, if that may not be in the cache. What follows the part of
  // b in use is then prefetched, up to here.
  const float* b_prefetch_end = nullptr;
};

// A contiguous run of memory that is prefetched `lines` cache lines at a time.
struct LinePrefetcher {
  static constexpr int64_t kDepthPerFetch = 16;

  HWY_INLINE void FetchSome() {
    const float* stop = next + std::min<int64_t>(end - next, lines * kFloatsInLine);
    for (; next < stop; next += kFloatsInLine) __builtin_prefetch(next, /*rw=*/0, /*locality=*/2);
  }

  const float* next = nullptr;
  const float* end = nullptr;
  int64_t lines = 0;
};

// Computes the first `kVectors` vectors of `kRows` rows of c, from `row` on.
template <int64_t kRows, int64_t kVectors>
HWY_INLINE void MultiplyPaddedTile(const PaddedProduct& p, int64_t row, LinePrefetcher& next_b) {
  Real sums[kRows][kVectors];
  HWY_UNROLL(8) for (auto& line : sums) { HWY_UNROLL(4) for (Real& sum : line) sum = 0.0F; }
  const float* a = p.a + row * p.a_row_step;
  const float* b = p.b;
  for (int64_t k = 0; k < p.depth;) {
    int64_t end = p.depth;
    if (next_b.next < next_b.end) {
      end = std::min(end, k + LinePrefetcher::kDepthPerFetch);
      next_b.FetchSome();
    }
    HWY_UNROLL(1) for (; k < end; ++k, a += p.a_depth_step, b += p.b_stride) {
      Real across[kVectors];
      HWY_UNROLL(4)
      for (int64_t v = 0; v < kVectors; ++v) across[v] = Chunk<true>{v * kLanes}.Load(b);
      HWY_UNROLL(8) for (int64_t r = 0; r < kRows; ++r) {
        const Real down = a[r * p.a_row_step];
        HWY_UNROLL(4)
        for (int64_t v = 0; v < kVectors; ++v) sums[r][v] = MulAdd(down, across[v], sums[r][v]);
      }
    }
  }
  float* c = p.c + row * p.c_stride;
  const auto write = [&](bool add) HWY_ATTR __attribute__((always_inline)) {
    HWY_UNROLL(8) for (int64_t r = 0; r < kRows; ++r, c += p.c_stride) {
      HWY_UNROLL(4)
      for (int64_t v = 0; v < kVectors; ++v) Chunk<true>{v * kLanes}.Write(sums[r][v], c, add);
    }
  };
  p.add ? write(true) : write(false);  // One branch for the tile, and not one for each vector.
}

// Computes the first `kVectors` vectors of each row of c.
template <int64_t kVectors>
HWY_NOINLINE void MultiplyStrip(const PaddedProduct& product, Prefetcher& prefetcher,
                                LinePrefetcher& next_b) {
  const PaddedProduct p = product;
  constexpr int64_t kRows = kVectors == 4 ? 4 : kPaddedTileRows;
  int64_t row = 0;
  if constexpr (kVectors == 4) {
    // Tiles of six rows, until what is left is one or two tiles of four.
    for (int64_t left = RoundUp(p.rows, 2); left == 6 || left > 8; left -= 6, row += 6) {
      prefetcher.FetchSome();
      MultiplyPaddedTile<6, kVectors>(p, row, next_b);
    }
  }
  for (; row < p.rows; row += kRows) {
    prefetcher.FetchSome();
    MultiplyPaddedTile<kRows, kVectors>(p, row, next_b);
  }
}

// Prefetches as much of b as `product` reads, from just after it, spread over the whole product.
LinePrefetcher PrefetcherOfNextRows(const PaddedProduct& product) {
  if (product.b_prefetch_end == nullptr) return {};
  const float* next = product.b + product.depth * product.b_stride;
  const int64_t floats =
      std::min<int64_t>(product.depth * product.b_stride, product.b_prefetch_end - next);
  const int64_t fetches = DivideRoundingUp(product.rows, kPaddedTileRows) *
                          DivideRoundingUp(product.cols, kPaddedTileVectors * kLanes) *
                          DivideRoundingUp(product.depth, LinePrefetcher::kDepthPerFetch);
  return {next, next + floats, DivideRoundingUp(floats, fetches * kFloatsInLine)};
}

void MultiplyPadded(const PaddedProduct& whole, Prefetcher& prefetcher) {
  for (int64_t k = 0; k < whole.depth; k += kPaddedTileDepth) {
    PaddedProduct strip = whole;
    strip.a += k * whole.a_depth_step;
    strip.b += k * whole.b_stride;
    strip.depth = std::min(kPaddedTileDepth, whole.depth - k);
    strip.add = whole.add || k > 0;
    LinePrefetcher next_b = PrefetcherOfNextRows(strip);
    for (int64_t left = DivideRoundingUp(whole.cols, kLanes); left > 0;) {
      // The last two strips share their vectors evenly, since a narrow one is slow.
      const int64_t vectors =
          left > 2 * kPaddedTileVectors
              ? kPaddedTileVectors
              : DivideRoundingUp(left, DivideRoundingUp(left, kPaddedTileVectors));
      (vectors == kPaddedTileVectors ? MultiplyStrip<kPaddedTileVectors>
       : vectors == 3                ? MultiplyStrip<3>
       : vectors == 2                ? MultiplyStrip<2>
                                     : MultiplyStrip<1>)(strip, prefetcher, next_b);
      strip.b += vectors * kLanes;
      strip.c += vectors * kLanes;
      left -= vectors;
    }
  }
}
