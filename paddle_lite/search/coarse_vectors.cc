#include "paddle_lite/search/coarse_vectors.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace paddle_lite {

CoarseVectors::CoarseVectors(int64_t count, int64_t width,
                             const std::function<const float*(int64_t)>& vector_of)
    : scales_(width, FLT_MIN) {
  constexpr uintptr_t kLine = 64;
  values_.resize(count * width + kLine);
  first_ = static_cast<int64_t>(-reinterpret_cast<uintptr_t>(values_.data()) % kLine);
  for (int64_t row = 0; row < count; ++row) {
    const float* vector = vector_of(row);
    for (int64_t i = 0; i < width; ++i) scales_[i] = std::max(scales_[i], std::abs(vector[i]));
  }
  for (int64_t row = 0; row < count; ++row) {
    const float* vector = vector_of(row);
    for (int64_t i = 0; i < width; ++i)
      values_[first_ + row * width + i] =
          static_cast<int8_t>(std::lrint(vector[i] / scales_[i] * INT8_MAX));
  }
}

void CoarseVectors::RoundQuery(std::span<const float> query, std::vector<int16_t>& rounded) const {
  double largest = DBL_MIN;
  for (size_t i = 0; i < query.size(); ++i)
    largest = std::max(largest, std::abs(double{query[i]} * scales_[i]));
  const double limit = std::min<double>(
      INT16_MAX, std::floor(INT32_MAX / (INT8_MAX * static_cast<double>(query.size()))));
  rounded.resize(query.size());
  for (size_t i = 0; i < query.size(); ++i)
    rounded[i] = static_cast<int16_t>(std::lrint(double{query[i]} * scales_[i] / largest * limit));
}

}  // namespace paddle_lite
