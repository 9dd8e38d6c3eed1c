#include "math/weight_codec.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "base/check.h"
#include "math/packed_weight.h"

namespace paddle_lite {
namespace {

template <typename Stored>
void EncodeFloats(std::span<const float> floats, char* values, const char* limit) {
  for (size_t i = 0; i < floats.size(); ++i) {
    const Stored stored(floats[i]);
    if (!std::isfinite(static_cast<float>(stored)))
      throw UnstorableValue(fmt::format("holds {}, and {}", floats[i], limit));
    std::memcpy(values + i * sizeof stored, &stored, sizeof stored);
  }
}

template <typename Stored>
void DecodeFloats(const char* values, int64_t count, float* floats) {
  for (int64_t i = 0; i < count; ++i) {
    Stored stored;
    std::memcpy(&stored, values + i * sizeof stored, sizeof stored);
    floats[i] = static_cast<float>(stored);
  }
}

// Decodes the first `count` of kGroupSize values. `scale` is ignored for floats.
void DecodeGroup(WeightFormat format, const char* values, Half scale, int64_t count,
                 float* floats) {
  using enum WeightFormat;
  if (format == kFloat32) return DecodeFloats<float>(values, count, floats);
  if (format == kFloat16) return DecodeFloats<Half>(values, count, floats);
  if (format == kBFloat16) return DecodeFloats<BFloat16>(values, count, floats);
  std::copy_n(DequantizeWeights(format, values, scale).begin(), count, floats);
}

// Copies `bytes` bytes in words, from a file's row to a panel or back. A short last word is cut or
// padded with zeros, as `to_panel` says.
template <typename Word>
void CopyWordsOfType(const void* from, void* to, int64_t bytes, int64_t panel_rows, bool to_panel,
                     Word flipped_bits) {
  constexpr int64_t kSize = sizeof(Word);
  const auto* source = static_cast<const char*>(from);
  auto* target = static_cast<char*>(to);
  const int64_t source_step = to_panel ? kSize : kSize * panel_rows;
  const int64_t target_step = to_panel ? kSize * panel_rows : kSize;
  for (; bytes >= kSize; bytes -= kSize, source += source_step, target += target_step) {
    Word word = 0;
    std::memcpy(&word, source, kSize);
    word ^= flipped_bits;
    std::memcpy(target, &word, kSize);
  }
  if (bytes > 0 && to_panel) std::memset(target, 0, kSize);
  if (bytes > 0) std::memcpy(target, source, bytes);
}

void CopyWords(Packing packing, const void* from, void* to, int64_t bytes, bool to_panel) {
  if (InfoOf(packing.format).word_bytes == 2)
    return CopyWordsOfType<uint16_t>(from, to, bytes, packing.panel_rows, to_panel, 0);
  // Flipping the sign bit of a signed byte adds the zero point.
  CopyWordsOfType<uint32_t>(from, to, bytes, packing.panel_rows, to_panel,
                            packing.format == WeightFormat::kInt8 ? 0x80808080 : 0);
}

}  // namespace

void EncodedRows::Resize(int64_t rows) {
  rows_ = rows;
  values_.resize(rows * info_.RowBytes(cols_));
  scales_.resize(rows * info_.GroupsInRow(cols_));
}

void EncodedRows::Encode(std::span<const float> floats, std::span<const ErrorFeedback> feedback) {
  using enum WeightFormat;
  if (!std::ranges::all_of(floats, [](float value) { return std::isfinite(value); }))
    throw UnstorableValue("holds NaN or infinity; try a lower learning_rate");
  Resize(std::ssize(floats) / cols_);
  if (format_ == kFloat32) std::memcpy(values_.data(), floats.data(), floats.size_bytes());
  if (format_ == kFloat16)
    EncodeFloats<Half>(floats, values_.data(), "the largest float16 is 65504");
  if (format_ == kBFloat16)
    EncodeFloats<BFloat16>(floats, values_.data(), "the largest bfloat16 is 3.39e38");
  const int64_t groups = info_.GroupsInRow(cols_);
  for (int64_t i = 0; i < std::ssize(scales_); ++i) {
    const int64_t col = i % groups * kGroupSize;
    const auto group = floats.subspan(i / groups * cols_ + col, std::min(kGroupSize, cols_ - col));
    scales_[i] = QuantizeWeights(format_, group, feedback.empty() ? nullptr : &feedback[i % groups],
                                 &values_[i * info_.RowBytes(kGroupSize)]);
    if (std::isfinite(static_cast<float>(scales_[i]))) continue;
    throw UnstorableValue(fmt::format(
        "holds {:g}, which is too large for {}",
        std::ranges::max(group, {}, [](float value) { return std::abs(value); }), info_.name));
  }
}

void EncodedRows::Decode(float* floats) const {
  const Half* scale = scales_.data();
  for (int64_t row = 0; row < rows_; ++row) {
    for (int64_t col = 0; col < cols_; col += kGroupSize) {
      DecodeGroup(format_, &values_[row * info_.RowBytes(cols_) + info_.RowBytes(col)],
                  info_.is_quantized() ? *scale++ : Half(), std::min(kGroupSize, cols_ - col),
                  floats + row * cols_ + col);
    }
  }
}

void EncodedRows::CopyTo(const Matrix& packed, int64_t first_row) const {
  const Packing packing = packed.packing();
  const int64_t row_bytes = info_.RowBytes(cols_);
  const int64_t groups = info_.GroupsInRow(cols_);
  for (int64_t i = 0; i < rows_; ++i) {
    const PackedRow row(packed, first_row + i);
    CopyWords(packing, &values_[i * row_bytes], row.Word(0), row_bytes, /*to_panel=*/true);
    for (int64_t group = 0; group < groups; ++group) row.Scale(group) = scales_[i * groups + group];
  }
  for (int64_t i = first_row + rows_; i >= packed.rows() && i % packing.panel_rows != 0; ++i) {
    const PackedRow row(packed, i);
    for (int64_t word = 0; word < packing.WordsInRow(cols_); ++word)
      std::memset(row.Word(word), 0, info_.word_bytes);
    for (int64_t group = 0; group < groups; ++group) row.Scale(group) = Half(0);
  }
}

void EncodedRows::CopyFrom(const Matrix& packed, int64_t first_row, int64_t rows) {
  Resize(rows);
  const int64_t row_bytes = info_.RowBytes(cols_);
  const int64_t groups = info_.GroupsInRow(cols_);
  for (int64_t i = 0; i < rows; ++i) {
    const PackedRow row(packed, first_row + i);
    CopyWords(packed.packing(), row.Word(0), &values_[i * row_bytes], row_bytes,
              /*to_panel=*/false);
    for (int64_t group = 0; group < groups; ++group) scales_[i * groups + group] = row.Scale(group);
  }
}

void UnpackRow(const Matrix& packed, int64_t row, float* floats) {
  const Packing packing = packed.packing();
  const FormatInfo info = InfoOf(packing.format);
  const PackedRow source(packed, row);
  std::array<char, sizeof(GroupValues)> values;
  for (int64_t col = 0; col < packed.cols(); col += kGroupSize) {
    const int64_t count = std::min(kGroupSize, packed.cols() - col);
    CopyWords(packing, source.Word(col / info.values_in_word()), values.data(),
              info.RowBytes(count), /*to_panel=*/false);
    DecodeGroup(packing.format, values.data(),
                info.is_quantized() ? source.Scale(col / kGroupSize) : Half(), count, floats + col);
  }
}

}  // namespace paddle_lite
