// The definitions of packed_product-inl.h.
//
// A thread takes a block of rows of a that fits in the L2 cache, and passes over its share of the
// weight one strip at a time. While it multiplies a strip, it prefetches the next. Each tile's sums
// go through the epilogue while they are in the L1 cache, so c is written only once.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "math/cpu/packed_product.cc"
#include <hwy/foreach_target.h>

#include <algorithm>

#include "math/cpu/panel_tile.h"
#include "math/cpu/simd-inl.h"
#include "math/packed_weight.h"

HWY_BEFORE_NAMESPACE();
namespace paddle_lite::cpu::HWY_NAMESPACE {

#include "math/cpu/packed_matrix-inl.h"
#include "math/cpu/packed_product-inl.h"

namespace {

#include "math/cpu/panel_kernels-inl.h"

constexpr int64_t kMostBlockBytes = kHas32Registers ? 256 << 10 : 128 << 10;
constexpr int64_t kLeastBlockRows = 48;
constexpr int64_t kMostBlockRows = 144;
// A strip of floats is taken in passes of this depth, so that it stays in the L2 cache.
constexpr int64_t kPassDepth = 512;
// With this many rows each, threads do better to divide the rows than the weight: each then keeps
// its rows in its own cache from one operation to the next.
constexpr int64_t kLeastRowsOfThread = 32;

// The fastest kernel whose vectors are no wider than those of the other kernels.
const IntegerKernel& ChooseIntegerKernel() {
  const std::span<const IntegerKernel> kernels = SupportedIntegerKernels();
  return *std::find_if(kernels.begin(), kernels.end() - 1, [](const IntegerKernel& kernel) {
    return kernel.vector_bytes <= kLanes * int64_t{sizeof(float)};
  });
}

struct TileKernel {
  void (*multiply)(const PanelTile&);
  int64_t rows = kTileRows;
  int32_t largest_activation = 0;
};

TileKernel KernelFor(WeightFormat format) {
  using enum WeightFormat;
  if (format == kFloat32) return {MultiplyFloatTile<kFloat32>};
  if (format == kFloat16) return {MultiplyFloatTile<kFloat16>};
  if (format == kBFloat16) return {MultiplyFloatTile<kBFloat16>};
  static const IntegerKernel& integers = ChooseIntegerKernel();
  return {format == kInt8 ? integers.int8 : integers.int4, integers.tile_rows,
          integers.largest_activation};
}

// Applies the epilogue to a tile's sums, and writes them to c.
template <Activation kActivation>
void FinishTile(const op::Gemm& op, Range rows, Range cols, const float* sums) {
  const auto from_first_col = [&](const Matrix& matrix, int64_t row) {
    return matrix ? matrix.Row(row) + cols.begin : nullptr;
  };
  const float* scales = from_first_col(op.epilogue.scales, 0);
  const float* bias = from_first_col(op.epilogue.bias, 0);
  const bool adds = op.c.adds();
  for (int64_t row = rows.begin; row < rows.end; ++row, sums += kColsInStrip) {
    float* c = from_first_col(op.c, row);
    float* preactivation = from_first_col(op.epilogue.preactivation, row);
    ForChunks(cols.size(), [=](auto chunk) HWY_ATTR {
      Real value = Chunk<true>{chunk.start}.Load(sums);
      if (adds) value = value + chunk.Load(c);
      if (scales != nullptr) value = value * chunk.Load(scales);
      if (bias != nullptr) value = value + chunk.Load(bias);
      if (preactivation != nullptr) chunk.Store(value, preactivation);
      chunk.Store(Activated<kActivation>(value), c);
    });
  }
}

// One thread's block of the product.
class PackedProduct {
 public:
  explicit PackedProduct(const op::Gemm& op)
      : op_(op),
        info_(InfoOf(op.b.packing().format)),
        kernel_(KernelFor(op.b.packing().format)),
        groups_(info_.GroupsInRow(op.depth())),
        panel_bytes_(op.b.packing().PanelBytes(op.depth())) {
    WithActivation(op.epilogue.activation,
                   [this](auto activation) { finish_ = FinishTile<decltype(activation)::value>; });
  }

  // `cols` starts at a panel.
  void Run(Range rows, Range cols, Scratch& scratch) {
    const int64_t row_bytes = info_.is_quantized() ? groups_ * int64_t{sizeof(QuantizedGroup)}
                                                   : op_.depth() * int64_t{sizeof(float)};
    const int64_t most_rows =
        std::clamp(kMostBlockBytes / (row_bytes + 1), kLeastBlockRows, kMostBlockRows);
    const int64_t blocks = DivideRoundingUp(rows.size(), most_rows);
    const int64_t room = DivideRoundingUp(rows.size(), blocks) + kernel_.rows;
    sums_ = scratch.Get<float>(room * (kColsInStrip + groups_ * sizeof(QuantizedGroup) / 4));
    quantized_ = reinterpret_cast<QuantizedGroup*>(sums_ + room * kColsInStrip);
    for (int64_t block = 0; block < blocks; ++block) {
      const Range part = Share(rows.size(), block, blocks, kernel_.rows);
      const Range own{rows.begin + part.begin, rows.begin + part.end};
      if (info_.is_quantized())
        QuantizeRows(op_.a.Rows(own.begin, own.size()),
                     {kernel_.largest_activation, info_.zero_point}, quantized_);
      for (int64_t col = cols.begin; col < cols.end; col += kColsInStrip) {
        const int64_t end = std::min(cols.end, col + kColsInStrip);
        // The very last strip prefetches itself, which takes no bandwidth from it.
        const int64_t after_last = block + 1 < blocks ? cols.begin : col;
        MultiplyStrip(own, {col, end}, end < cols.end ? end : after_last);
      }
    }
  }

 private:
  int64_t OffsetOf(int64_t col, int64_t depth) const {
    return col / kPanelRows * panel_bytes_ + info_.RowBytes(depth) * kPanelRows;
  }

  void MultiplyStrip(Range rows, Range cols, int64_t next_col) const {
    const int64_t tiles = DivideRoundingUp(rows.size(), kernel_.rows);
    const int64_t depth = info_.is_quantized() ? groups_ * kGroupSize : op_.depth();
    const int64_t passes = info_.is_quantized() || tiles == 1
                               ? 1
                               : std::max<int64_t>(1, DivideRoundingUp(depth, kPassDepth));
    const auto* weight = static_cast<const std::byte*>(op_.b.data());
    PanelTile tile{.panels = DivideRoundingUp(cols.size(), kPanelRows),
                   .a_stride = info_.is_quantized() ? rows.size() : op_.a.stride(),
                   .panel_bytes = panel_bytes_,
                   .ahead_step = DivideRoundingUp(info_.word_bytes * kPanelRows, tiles)};
    for (int64_t pass = 0; pass < passes; ++pass) {
      const Range part = Share(depth, pass, passes, kTermsInRun);
      const bool is_last = pass + 1 == passes;
      tile.depth = part.size();
      tile.continues = pass > 0;
      tile.words = weight + OffsetOf(cols.begin, part.begin);
      const int64_t next = is_last ? OffsetOf(next_col, 0) : OffsetOf(cols.begin, part.end);
      const int64_t share_bytes = info_.RowBytes(part.size()) * kPanelRows / tiles;
      for (int64_t number = 0, row = rows.begin; number < tiles; ++number, row += tile.rows) {
        // The tiles get similar heights, since a low one has too few sums to hide their latency.
        tile.rows = DivideRoundingUp(rows.end - row, tiles - number);
        tile.a = op_.a.Row(row) + part.begin;
        tile.groups = quantized_ + (row - rows.begin);
        tile.sums = sums_ + (passes > 1 ? row - rows.begin : 0) * kColsInStrip;
        tile.ahead = reinterpret_cast<uintptr_t>(weight) + next + number * share_bytes;
        for (int64_t r = 0; is_last && r < tile.rows; ++r)
          PrefetchRow(op_.c.Row(row + r) + cols.begin, cols.size());
        kernel_.multiply(tile);
        if (is_last) finish_(op_, {row, row + tile.rows}, cols, tile.sums);
      }
    }
  }

  const op::Gemm& op_;
  FormatInfo info_;
  TileKernel kernel_;
  int64_t groups_;  // In a row of a, if the weight is quantised.
  int64_t panel_bytes_;
  void (*finish_)(const op::Gemm&, Range, Range, const float*) = nullptr;
  float* sums_ = nullptr;
  QuantizedGroup* quantized_ = nullptr;
};

template <WeightFormat kFormat>
void UnpackTransposedFormat(const Matrix& weight, Range rows, int64_t first_col, const Matrix& to) {
  constexpr FormatInfo kInfo = InfoOf(kFormat);
  const int64_t count =
      kInfo.is_quantized() ? kGroupSize : std::min(kGroupSize, weight.cols() - first_col);
  for (int64_t row = rows.begin; row < RoundUp(rows.end, kPanelRows); row += kLanes) {
    const PackedRow source(weight, row);
    const auto* words =
        reinterpret_cast<const std::byte*>(source.Word(first_col / kInfo.values_in_word()));
    Real columns[kGroupSize];
    for (int64_t col = 0; col < count; ++col) {
      columns[col] =
          LoadWeights<kFormat>(words + col / kInfo.values_in_word() * kInfo.word_bytes * kPanelRows,
                               col % kInfo.values_in_word());
    }
    Real scales = 1.0F;
    if constexpr (kInfo.is_quantized()) {
      HadamardAcross<kGroupSize>(columns);
      scales = LoadHalves(&source.Scale(first_col / kGroupSize)) * kHadamardScale;
    }
    for (int64_t col = 0; col < count; ++col)
      Chunk<true>{row - rows.begin}.Store(columns[col] * scales, to.Row(col));
  }
}

}  // namespace

void MultiplyByPackedWeight(Context& context, const op::Gemm& op, int tasks) {
  int row_parts = tasks;
  while (row_parts > 1 &&
         (tasks % row_parts != 0 ||
          (op.c.rows() < row_parts * kLeastRowsOfThread && op.c.cols() > kPanelRows)))
    --row_parts;
  const int col_parts = tasks / row_parts;
  context.pool().Run(tasks, [&](int task) HWY_ATTR {
    const Range rows = Share(op.c.rows(), task / col_parts, row_parts);
    const Range cols = Share(op.c.cols(), task % col_parts, col_parts, kPanelRows);
    if (rows.size() > 0 && cols.size() > 0)
      PackedProduct(op).Run(rows, cols, context.task_scratch(task));
  });
}

void UnpackTransposed(const Matrix& weight, Range rows, int64_t first_col, const Matrix& to) {
  using enum WeightFormat;
  static constexpr std::array kOfFormat = {
      UnpackTransposedFormat<kFloat32>, UnpackTransposedFormat<kFloat16>,
      UnpackTransposedFormat<kBFloat16>, UnpackTransposedFormat<kInt8>,
      UnpackTransposedFormat<kInt4>};
  kOfFormat.at(static_cast<size_t>(weight.packing().format))(weight, rows, first_col, to);
}

}  // namespace paddle_lite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
