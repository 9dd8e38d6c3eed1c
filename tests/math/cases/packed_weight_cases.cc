// Products and lookups with a packed weight of each format.

#include <bit>
#include <cmath>

#include "tests/math/cases/backend_test.h"

namespace paddle_lite {
namespace {

constexpr std::array kAllFormats = {WeightFormat::kFloat32, WeightFormat::kFloat16,
                                    WeightFormat::kBFloat16, WeightFormat::kInt8,
                                    WeightFormat::kInt4};

Matrix RandomWeight(Trial& t, int64_t rows, int64_t cols, Packing packing) {
  return t.Packed(rows, cols, packing, t.RandomFloats(rows * cols, -1, 1));
}

// Activations that lose nothing when they are quantised, so that the usual tolerance applies: each
// group is the rotation of values of -1, 0 and 1, times a scale. `cols` is whole groups.
Matrix ExactActivations(Trial& t, int64_t rows, int64_t cols) {
  std::vector<int32_t> steps = t.RandomIds(rows * cols, -1, 3);
  std::vector<float> values(steps.size());
  for (uint64_t first = 0; first < steps.size(); first += kGroupSize) {
    steps[first + first / kGroupSize % kGroupSize] = first % 3 == 0 ? 1 : -1;
    const float scale = 1 / static_cast<float>(4 << first / kGroupSize % 3);
    for (uint64_t i = 0; i < kGroupSize; ++i) {
      int32_t sum = 0;
      for (uint64_t j = 0; j < kGroupSize; ++j)
        sum += std::popcount(i & j) % 2 == 0 ? steps[first + j] : -steps[first + j];
      values[first + i] = static_cast<float>(sum) * scale;
    }
  }
  return t.Of(rows, cols, values);
}

void MultiplyByWeight(Trial& t, WeightFormat format, int64_t depth) {
  t.set_term_size(std::sqrt(depth));
  const bool is_quantized = InfoOf(format).is_quantized();
  depth = is_quantized ? RoundUp(depth, kGroupSize) : depth;
  t.Run(op::Gemm{
      .a = is_quantized ? ExactActivations(t, t.rows(), depth) : t.Input(t.rows(), depth),
      .b = RandomWeight(t, t.cols(), depth, {format}),
      .transpose_b = true,
      .c = t.Result(),
      .epilogue = {t.Input(1, t.cols()), t.Input(1, t.cols()), Activation::kSilu, t.Output()}});
}

// Each number of rows has its own micro-kernel, for a whole strip and for single panels.
TEST_P(BackendTest, GemmWithAPackedWeight) {
  for (const WeightFormat format : kAllFormats) {
    SCOPED_TRACE(InfoOf(format).name);
    for (const int rows : {0, 1, 2, 3, 4, 5, 6})
      Compare(rows, 67, [=](Trial& t) { MultiplyByWeight(t, format, 33); });
    Compare(151, 3, [=](Trial& t) { MultiplyByWeight(t, format, 1); });
    Compare(13, 33, [=](Trial& t) { MultiplyByWeight(t, format, 1025); });
  }
}

TEST_P(BackendTest, GemmWithAConstantWeight) {
  CompareShapes([](Trial& t) {
    t.Run(op::Gemm{.a = t.Input(t.rows(), 7),
                   .b = t.Input(t.cols(), 7),
                   .transpose_b = true,
                   .c = t.Result(),
                   .constant_b = true});
  });
}

// The backward pass through a frozen layer. It does not quantise its left operand.
TEST_P(BackendTest, GemmWithAPackedWeightThatIsNotTransposed) {
  for (const WeightFormat format : kAllFormats) {
    SCOPED_TRACE(InfoOf(format).name);
    for (const auto& [depth, cols] : {std::pair{1, 1}, {33, 131}, {401, 31}}) {
      Compare(7, cols, [format, weight_rows = depth](Trial& t) {
        t.set_term_size(std::sqrt(weight_rows));
        t.Run(op::Gemm{.a = t.Input(t.rows(), weight_rows),
                       .b = RandomWeight(t, weight_rows, t.cols(), {format}),
                       .c = t.Result()});
      });
    }
  }
}

TEST_P(BackendTest, AQuantizedProductOfAnyActivationsIsClose) {
  for (const WeightFormat format : {WeightFormat::kInt8, WeightFormat::kInt4}) {
    Compare(5, 17, [format](Trial& t) {
      t.set_term_size(2e4);  // A tolerance of 0.2, where the results reach about 10.
      t.Run(op::Gemm{.a = t.Input(t.rows(), 100),
                     .b = RandomWeight(t, t.cols(), 100, {format}),
                     .transpose_b = true,
                     .c = t.Output()});
    });
  }
}

TEST_P(BackendTest, AQuantizedProductKeepsNanAndZeroToTheirRows) {
  Trial t(backend(), {});
  std::vector<float> a(3 * 70, 0);
  a[69] = NAN;
  a[2 * 70] = 1e30F;
  const Matrix c = Blank(3, 1);
  Run(op::Gemm{.a = Make(3, 70, a),
               .b = t.Packed(1, 70, {WeightFormat::kInt8}, std::vector<float>(70, 0.5F)),
               .transpose_b = true,
               .c = c});
  EXPECT_THAT(Read(c), testing::ElementsAre(testing::IsNan(), 0, testing::FloatNear(5e29F, 1e28F)));
}

TEST_P(BackendTest, LookupInAPackedTable) {
  for (const WeightFormat format : kAllFormats) {
    SCOPED_TRACE(InfoOf(format).name);
    for (const int cols : {1, 33, 129}) {
      Compare(5, cols, [format](Trial& t) {
        t.set_contiguous(true);
        for (const uint8_t panel_rows : {1, kPanelRows}) {
          t.Run(op::Lookup{
              .table = RandomWeight(t, 19, t.cols(), {format, panel_rows}),
              .bags = {.ids = t.Of(5, 3, t.RandomIds(15, 0, 19)), .pooling = Pooling::kSum},
              .y = t.Output()});
        }
      });
    }
  }
}

}  // namespace
}  // namespace paddle_lite
