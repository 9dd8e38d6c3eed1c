// Reading a packed weight one value at a time, on the host or in a CUDA kernel.

#pragma once

#include <cstdint>

#include "math/half.h"
#include "math/matrix.h"

namespace paddle_lite {

// Multiplying the Hadamard matrix of order kGroupSize by this makes it its own inverse.
inline constexpr float kHadamardScale = 0.125F;

// One row of a packed matrix.
class PackedRow {
 public:
  PADDLE_LITE_HOST_DEVICE PackedRow(const Matrix& weight, int64_t row)
      : format_(weight.packing().format),
        info_(InfoOf(format_)),
        panel_rows_(weight.packing().panel_rows) {
    uint8_t* panel = static_cast<uint8_t*>(weight.data()) +
                     row / panel_rows_ * weight.packing().PanelBytes(weight.cols());
    words_ = panel + row % panel_rows_ * info_.word_bytes;
    scales_ = reinterpret_cast<Half*>(panel + weight.packing().ScalesOffset(weight.cols())) +
              row % panel_rows_;
  }

  PADDLE_LITE_HOST_DEVICE uint8_t* Word(int64_t word) const {
    return words_ + word * info_.word_bytes * panel_rows_;
  }
  PADDLE_LITE_HOST_DEVICE Half& Scale(int64_t group) const { return scales_[group * panel_rows_]; }

  // The weight's value. For a quantised one, that takes a sum over its whole group.
  PADDLE_LITE_HOST_DEVICE float operator[](int64_t col) const {
    if (!info_.is_quantized()) return Stored(col);
    const int64_t first = col - col % kGroupSize;
    float sum = 0;
    for (int64_t i = 0; i < kGroupSize; ++i) {
      int64_t parity = i & col;
      for (int shift = 4; shift > 0; shift /= 2) parity ^= parity >> shift;
      sum += parity % 2 == 0 ? Stored(first + i) : -Stored(first + i);
    }
    return sum * kHadamardScale * static_cast<float>(Scale(col / kGroupSize));
  }

 private:
  PADDLE_LITE_HOST_DEVICE float Stored(int64_t col) const {
    const uint8_t* word = Word(col / info_.values_in_word());
    const int64_t at = col % info_.values_in_word();
    switch (format_) {
      case WeightFormat::kFloat32:
        return *reinterpret_cast<const float*>(word);
      case WeightFormat::kFloat16:
        return static_cast<float>(*reinterpret_cast<const Half*>(word));
      case WeightFormat::kBFloat16:
        return static_cast<float>(reinterpret_cast<const BFloat16*>(word)[at]);
      case WeightFormat::kInt8:
        return static_cast<float>(word[at] - info_.zero_point);
      case WeightFormat::kInt4:
        break;
    }
    // The low halves of a word's bytes hold its first four values, and the high halves the others.
    return static_cast<float>((word[at % 4] >> (at / 4 * 4) & 0xf) - info_.zero_point);
  }

  WeightFormat format_;
  FormatInfo info_;
  int64_t panel_rows_;
  uint8_t* words_ = nullptr;
  Half* scales_ = nullptr;
};

}  // namespace paddle_lite
