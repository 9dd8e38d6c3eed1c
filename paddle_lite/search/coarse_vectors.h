#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace paddle_lite {

// Vectors rounded to a byte for each value, with a scale for each dimension. A search that waits on
// memory reads a quarter as much of them, and needs exact scores only for its best.
class CoarseVectors {
 public:
  CoarseVectors() = default;
  // The vectors must be finite.
  CoarseVectors(int64_t count, int64_t width,
                const std::function<const float*(int64_t)>& vector_of);

  // Rounds a query, so that Score orders the vectors about as their dot products with it do.
  void RoundQuery(std::span<const float> query, std::vector<int16_t>& rounded) const;
  const int8_t* RowOf(int64_t vector) const {
    return values_.data() + first_ + vector * std::ssize(scales_);
  }
  int32_t Score(std::span<const int16_t> query, int64_t vector) const {
    const int8_t* row = RowOf(vector);
    int32_t sum = 0;
    for (size_t i = 0; i < query.size(); ++i) sum += query[i] * row[i];
    return sum;
  }

 private:
  std::vector<float> scales_;
  std::vector<int8_t> values_;
  int64_t first_ = 0;  // The index of the first row, which starts a cache line.
};

}  // namespace paddle_lite
