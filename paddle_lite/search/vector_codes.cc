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
};

CodeScale ScaleOfCode(VectorCode code) {
  std::array<float, 2> floats{};
  std::memcpy(floats.data(), code.last(sizeof floats).data(), sizeof floats);
  return {floats[0], floats[1]};
}

}  // namespace

VectorCodes::VectorCodes(int64_t width)
    : width_(width), table_(RoundUp(width, cpu::kByteDotUnit) + int64_t{sizeof(CodeScale)}) {
  Require(width > 0 && width <= kMaxWidth, "expected vectors of 1 to {} values, got {}", kMaxWidth,
          width);
}

void VectorCodes::Encode(std::span<const float> vector, std::span<int8_t> code) {
  float largest = 0;
  double squares = 0;
  for (const float value : vector) {
    largest = std::max(largest, std::abs(value));
    squares += double{value} * value;
  }
  const CodeScale scale{largest / INT8_MAX,
                        static_cast<float>(std::min<double>(std::sqrt(squares), FLT_MAX))};
  const double factor = largest > 0 ? INT8_MAX / double{largest} : 0;
  std::ranges::fill(code, 0);
  for (size_t i = 0; i < vector.size(); ++i)
    code[i] = static_cast<int8_t>(std::lrint(vector[i] * factor));
  std::memcpy(code.last(sizeof scale).data(), &scale, sizeof scale);
}

bool VectorCodes::IsValid(VectorCode code) const {
  return std::ssize(code) == code_size() && std::isfinite(ScaleOfCode(code).step) &&
         std::isfinite(ScaleOfCode(code).norm);
}

void VectorCodes::Score(VectorCode query, std::span<const int32_t> rows, float* scores) const {
  if (rows.empty()) return;
  cpu::ByteDots(query.first(query.size() - sizeof(CodeScale)), table_[0].data(), code_size(), rows,
                scores);
  const double query_step = ScaleOfCode(query).step;
  // In doubles the product cannot overflow, so no score is NaN.
  for (size_t i = 0; i < rows.size(); ++i) {
    const double score = scores[i] * query_step * ScaleOfCode(table_[rows[i]]).step;
    scores[i] = static_cast<float>(std::clamp<double>(score, -FLT_MAX, FLT_MAX));
  }
}

float VectorCodes::Margin(VectorCode query, int32_t row, bool is_certain) const {
  const CodeScale a = ScaleOfCode(query);
  const CodeScale b = ScaleOfCode(table_[row]);
  // Rounding moves each value by at most half a step, with a standard deviation of 0.29 steps.
  const auto width = static_cast<double>(width_);
  const double first_order = double{a.norm} * b.step + double{b.norm} * a.step;
  const double margin =
      is_certain ? first_order * std::sqrt(width) / 2 + width * a.step * b.step / 2 : first_order;
  return static_cast<float>(std::min<double>(margin, FLT_MAX));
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
