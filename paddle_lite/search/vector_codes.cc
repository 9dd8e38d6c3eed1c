#include "paddle_lite/search/vector_codes.h"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <numeric>

#include "base/check.h"
#include "base/portable.h"
#include "math/cpu/byte_dots.h"

namespace paddle_lite {
namespace {

struct CodeScale {
  float step = 0;
  float norm = 0;
  float offset = 0;  // Two codes' offsets add up to the centre's part in their dot product.
};

CodeScale ScaleOfCode(VectorCode code) {
  std::array<float, 3> floats{};
  std::memcpy(floats.data(), code.last(sizeof floats).data(), sizeof floats);
  return {floats[0], floats[1], floats[2]};
}

float ToFiniteFloat(double value) {
  return static_cast<float>(std::clamp<double>(value, -FLT_MAX, FLT_MAX));
}

}  // namespace

VectorCodes::VectorCodes(int64_t width)
    : width_(width), table_(RoundUp(width, cpu::kByteDotUnit) + int64_t{sizeof(CodeScale)}) {
  Require(width > 0 && width <= kMaxWidth, "expected vectors of 1 to {} values, got {}", kMaxWidth,
          width);
  centre_.resize(width);
}

void VectorCodes::Encode(std::span<const float> vector, std::vector<int8_t>& code) const {
  double largest = 0;
  double squares = 0;
  double offset = 0;
  for (size_t i = 0; i < vector.size(); ++i) {
    const double difference = double{vector[i]} - centre_[i];
    largest = std::max(largest, std::abs(difference));
    squares += difference * difference;
    offset += centre_[i] * (difference + centre_[i] / 2.0);
  }
  const CodeScale scale{ToFiniteFloat(largest / INT8_MAX), ToFiniteFloat(std::sqrt(squares)),
                        ToFiniteFloat(offset)};
  const double factor = largest > 0 ? INT8_MAX / largest : 0;
  code.assign(code_size(), 0);
  for (size_t i = 0; i < vector.size(); ++i)
    code[i] = static_cast<int8_t>(std::lrint((double{vector[i]} - centre_[i]) * factor));
  std::memcpy(&code[code.size() - sizeof scale], &scale, sizeof scale);
}

bool VectorCodes::IsValid(VectorCode code) const {
  if (std::ssize(code) != code_size()) return false;
  const CodeScale scale = ScaleOfCode(code);
  return std::isfinite(double{scale.step} + scale.norm + scale.offset);
}

void VectorCodes::Score(VectorCode query, std::span<const int32_t> rows, float* scores) const {
  if (rows.empty()) return;
  cpu::ByteDots(query.first(query.size() - sizeof(CodeScale)), table_[0].data(), code_size(), rows,
                scores);
  const CodeScale a = ScaleOfCode(query);
  // In doubles the product cannot overflow, so no score is NaN.
  for (size_t i = 0; i < rows.size(); ++i) {
    const CodeScale b = ScaleOfCode(table_[rows[i]]);
    scores[i] = ToFiniteFloat(double{scores[i]} * a.step * b.step + a.offset + b.offset);
  }
}

float VectorCodes::Margin(VectorCode query, int32_t row, bool is_certain) const {
  const CodeScale a = ScaleOfCode(query);
  const CodeScale b = ScaleOfCode(table_[row]);
  // Rounding moves each value by at most half a step, with a standard deviation of 0.29 steps.
  const auto width = static_cast<double>(width_);
  double margin = double{a.norm} * b.step + double{b.norm} * a.step;
  if (is_certain) margin = (margin * std::sqrt(width) + width * a.step * b.step) / 2;
  return ToFiniteFloat(margin + 4.0 * FLT_EPSILON * std::abs(double{a.offset} + b.offset));
}

float DotProduct(std::span<const float> a, std::span<const float> b) {
  constexpr size_t kLanes = 16;  // Separate sums let the compiler vectorise the loop.
  std::array<float, kLanes> sums = {};
  size_t i = 0;
  for (; i + kLanes <= a.size(); i += kLanes) {
#pragma GCC unroll 16
    for (size_t lane = 0; lane < kLanes; ++lane) sums[lane] += a[i + lane] * b[i + lane];
  }
  return std::inner_product(a.data() + i, a.data() + a.size(), b.data() + i,
                            std::reduce(sums.begin(), sums.end()));
}

}  // namespace paddle_lite
