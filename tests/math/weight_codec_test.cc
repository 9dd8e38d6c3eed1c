#include "math/weight_codec.h"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "math/cpu/panel_tile.h"
#include "math/packed_weight.h"
#include "tests/math/error_of.h"

namespace paddle_lite {
namespace {

std::vector<float> NormalValues(int64_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<float> normal;
  std::vector<float> values(count);
  for (float& value : values) value = normal(random);
  return values;
}

std::vector<float> RoundTrip(WeightFormat format, int64_t cols, const std::vector<float>& values,
                             std::span<const ErrorFeedback> feedback = {}) {
  EncodedRows rows(format, cols);
  rows.Encode(values, feedback);
  std::vector<float> decoded(values.size());
  rows.Decode(decoded.data());
  return decoded;
}

TEST(WeightCodecTest, EachFormatIsAsCloseAsItsBitsAllow) {
  using enum WeightFormat;
  std::vector<float> values = NormalValues(40 * 101, 1);
  for (size_t i = 0; i < values.size(); i += 67) values[i] *= 30;  // The rotation spreads these.
  for (const auto& [format, limit] : {std::pair{kFloat32, 0.},
                                      {kFloat16, 0x1p-11},
                                      {kBFloat16, 0x1p-8},
                                      {kInt8, 5e-3},
                                      {kInt4, 0.08}}) {
    const std::vector<float> decoded = RoundTrip(format, 101, values);
    double error = 0;
    double size = 0;
    for (size_t i = 0; i < values.size(); ++i) {
      error += std::pow(decoded[i] - values[i], 2);
      size += std::pow(values[i], 2);
    }
    EXPECT_LE(std::sqrt(error / size), limit) << InfoOf(format).name;
  }
}

TEST(WeightCodecTest, PanelsHoldWhatTheRowsHeld) {
  constexpr int64_t kRows = 19;
  constexpr int64_t kCols = 67;
  const std::vector<float> values = NormalValues(kRows * kCols, 2);
  for (int number = 0; number < 2 * kWeightFormatCount; ++number) {
    const Packing packing{static_cast<WeightFormat>(number / 2),
                          static_cast<uint8_t>(number % 2 == 0 ? 1 : kPanelRows)};
    std::vector<std::byte> memory(packing.Bytes(kRows, kCols));
    const Matrix packed(memory.data(), kRows, kCols, packing, Device::kCpu);
    EncodedRows rows(packing.format, kCols);
    rows.Encode(values);
    rows.CopyTo(packed, 0);
    const std::vector<float> expected = RoundTrip(packing.format, kCols, values);
    std::vector<float> unpacked(values.size());
    for (int64_t row = 0; row < kRows; ++row) UnpackRow(packed, row, &unpacked[row * kCols]);
    EXPECT_EQ(unpacked, expected) << number;
    EXPECT_NEAR(PackedRow(packed, kRows - 1)[kCols - 1], expected.back(), 1e-6) << number;
    EncodedRows again(packing.format, kCols);
    again.CopyFrom(packed, 0, kRows);
    EXPECT_TRUE(std::ranges::equal(again.values(), rows.values())) << number;
  }
}

TEST(WeightCodecTest, ErrorFeedbackKeepsErrorsOutOfALargeInput) {
  constexpr int kLarge = 5;
  GroupMatrix moments{};
  for (int64_t i = 0; i < kGroupSize; ++i) moments[i][i] = i == kLarge ? 1000 : 1;
  const std::array feedback = {ErrorFeedback(moments)};
  const std::vector<float> values = NormalValues(200 * kGroupSize, 3);
  const auto output_error = [&](const std::vector<float>& decoded) {
    double sum = 0;
    for (size_t i = 0; i < values.size(); ++i)
      sum += std::pow(decoded[i] - values[i], 2) * moments[i % kGroupSize][i % kGroupSize];
    return sum;
  };
  EXPECT_LT(output_error(RoundTrip(WeightFormat::kInt4, kGroupSize, values, feedback)),
            output_error(RoundTrip(WeightFormat::kInt4, kGroupSize, values)) / 5);
}

TEST(WeightCodecTest, ZerosStayZerosAndHugeValuesAreRefused) {
  const std::array feedback = {ErrorFeedback(GroupMatrix{})};
  EXPECT_THAT(RoundTrip(WeightFormat::kInt4, 3, {0, 0, 0}, feedback), testing::Each(0));
  EXPECT_EQ(ErrorOf([] { RoundTrip(WeightFormat::kInt8, 2, {1, -1e9}); }),
            "holds -1e+09, which is too large for int8");
}

// A back end uses only the fastest kernel for its instruction set, so this runs each one directly.
// The extreme values would saturate a 16-bit sum.
class IntegerKernelTest : public testing::TestWithParam<std::string> {};

TEST_P(IntegerKernelTest, GivesTheExactSums) {
  const auto kernels = cpu::SupportedIntegerKernels();
  const auto kernel = std::ranges::find(kernels, GetParam(), &cpu::IntegerKernel::name);
  if (kernel == kernels.end()) GTEST_SKIP() << "this processor lacks " << GetParam();
  constexpr int64_t kDepth = 2 * kGroupSize;
  std::mt19937 random(4);
  const int64_t largest = kernel->largest_activation;
  for (const WeightFormat format : {WeightFormat::kInt8, WeightFormat::kInt4}) {
    const FormatInfo info = InfoOf(format);
    const Packing packing{format};
    std::vector<std::byte> memory(packing.Bytes(cpu::kColsInStrip, kDepth));
    for (std::byte& byte : memory)
      byte = static_cast<std::byte>(random() % 2 == 0 ? 255 : random());
    const Matrix weight(memory.data(), cpu::kColsInStrip, kDepth, packing, Device::kCpu);
    for (int64_t i = 0; i < 2 * weight.rows(); ++i)
      PackedRow(weight, i / 2).Scale(i % 2) = Half(static_cast<float>(1 + i % 3));
    for (int64_t rows = 1; rows <= kernel->tile_rows; ++rows) {
      std::vector<cpu::QuantizedGroup> groups(2 * rows, {.scale = 0.5F});
      for (cpu::QuantizedGroup& group : groups) {
        for (int8_t& value : group.values) {
          value = static_cast<int8_t>(random() % 2 == 0 ? -largest : random() % (largest + 1));
          group.correction -= info.zero_point * value;
        }
      }
      for (const int64_t panels : {3, 4}) {
        alignas(64) std::array<float, 8 * cpu::kColsInStrip> sums{};
        (format == WeightFormat::kInt8 ? kernel->int8
                                       : kernel->int4)({.rows = rows,
                                                        .panels = panels,
                                                        .depth = kDepth,
                                                        .groups = groups.data(),
                                                        .a_stride = rows,
                                                        .words = memory.data(),
                                                        .panel_bytes = packing.PanelBytes(kDepth),
                                                        .sums = sums.data()});
        for (int64_t at = 0; at < rows * panels * kPanelRows; ++at) {
          const PackedRow column(weight, at / rows);
          double expected = 0;
          for (int64_t k = 0; k < kDepth; ++k) {
            const int byte = column.Word(k / info.values_in_word())[k % 4];
            const int stored = info.bits == 8 ? byte : byte >> (k % 8 / 4 * 4) & 0xf;
            const int64_t group = k / kGroupSize;
            expected += 0.5 * static_cast<float>(column.Scale(group)) * (stored - info.zero_point) *
                        groups[group * rows + at % rows].values[k % kGroupSize];
          }
          ASSERT_EQ(sums[at % rows * cpu::kColsInStrip + at / rows], expected) << info.name;
        }
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, IntegerKernelTest,
                         testing::Values("portable", "AVX2", "AVX-VNNI", "AVX-512 VNNI",
                                         "NEON dot product"));

}  // namespace
}  // namespace paddle_lite
