// The number formats that a weight can have. docs/quantization.md explains the integer ones.

#pragma once

#include <cstdint>

#include "base/portable.h"

namespace paddle_lite {

enum class WeightFormat : uint8_t { kFloat32, kFloat16, kBFloat16, kInt8, kInt4 };
inline constexpr int kWeightFormatCount = 5;

// A quantised row is cut into groups of this many values, padded with zeros. Each group is rotated
// by a Hadamard transform, which spreads an outlier over the whole group. It is then stored as
// integers with one float16 scale.
inline constexpr int64_t kGroupSize = 64;

struct FormatInfo {
  const char* name;
  int64_t bits;  // For each value.
  // A word holds the consecutive values of one row that a SIMD lane loads at once.
  int64_t word_bytes;
  // A quantised value is stored as an unsigned number, with this added to it. It is 0 for floats.
  int32_t zero_point;

  PADDLE_LITE_HOST_DEVICE constexpr bool is_quantized() const { return zero_point != 0; }
  PADDLE_LITE_HOST_DEVICE constexpr int64_t values_in_word() const { return 8 * word_bytes / bits; }
  PADDLE_LITE_HOST_DEVICE constexpr int64_t GroupsInRow(int64_t cols) const {
    return is_quantized() ? DivideRoundingUp(cols, kGroupSize) : 0;
  }
  // The bytes of a row's values, without its scales.
  PADDLE_LITE_HOST_DEVICE constexpr int64_t RowBytes(int64_t cols) const {
    return (is_quantized() ? RoundUp(cols, kGroupSize) : cols) * bits / 8;
  }
};

PADDLE_LITE_HOST_DEVICE constexpr FormatInfo InfoOf(WeightFormat format) {
  // clang-format off
  constexpr FormatInfo kFormats[kWeightFormatCount] = {
      // name  bits  word  zero point
      {"f32",  32,   4,    0},
      {"f16",  16,   2,    0},
      {"bf16", 16,   4,    0},
      {"int8", 8,    4,    128},
      {"int4", 4,    4,    8}};
  // clang-format on
  return kFormats[static_cast<int>(format)];
}

// The height of a panel in a weight that is packed for matrix products.
inline constexpr int kPanelRows = 16;

// How a packed weight lies in memory. It is the same for all devices and instruction sets.
//
// The rows are cut into panels, padded with zeros. A panel holds the first word of each of its
// rows, then the second word of each, and so on; and after all the words, each group's scales in
// the same way. One vector load thus gives a word for each of 16 outputs. A table that is only
// looked up has panels of one row, so that a row's values stay together.
struct Packing {
  WeightFormat format = WeightFormat::kFloat32;
  uint8_t panel_rows = kPanelRows;

  // Whether it is an ordinary row-major matrix of bfloat16, which cuBLAS can read.
  PADDLE_LITE_HOST_DEVICE constexpr bool IsPlainBf16() const {
    return format == WeightFormat::kBFloat16 && panel_rows == 1;
  }
  PADDLE_LITE_HOST_DEVICE constexpr int64_t WordsInRow(int64_t cols) const {
    return DivideRoundingUp(InfoOf(format).RowBytes(cols), InfoOf(format).word_bytes);
  }
  // Where a panel's scales start.
  PADDLE_LITE_HOST_DEVICE constexpr int64_t ScalesOffset(int64_t cols) const {
    return WordsInRow(cols) * InfoOf(format).word_bytes * panel_rows;
  }
  PADDLE_LITE_HOST_DEVICE constexpr int64_t PanelBytes(int64_t cols) const {
    return RoundUp(ScalesOffset(cols) + 2 * InfoOf(format).GroupsInRow(cols) * panel_rows,
                   InfoOf(format).word_bytes * panel_rows);
  }
  constexpr int64_t Bytes(int64_t rows, int64_t cols) const {
    return DivideRoundingUp(rows, panel_rows) * PanelBytes(cols);
  }
};

}  // namespace paddle_lite
