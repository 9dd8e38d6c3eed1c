#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "paddle_lite/search/row_table.h"

namespace paddle_lite {

// A vector's code is its difference from a centre, rounded to a byte for each value. Three floats
// follow: the step between two bytes, the difference's norm, and what the centre adds to a dot
// product. A search waits on memory, so with codes it reads a quarter as much, and needs exact
// scores only for its best.
using VectorCode = std::span<const int8_t>;

// A table of codes.
class VectorCodes {
 public:
  // A dot product of longer codes could overflow.
  static constexpr int64_t kMaxWidth = 1 << 17;

  explicit VectorCodes(int64_t width);

  int64_t width() const { return width_; }
  int64_t code_size() const { return table_.cols(); }
  std::span<int8_t> operator[](int64_t row) const { return table_[row]; }
  void Reserve(int64_t rows, bool is_dense) { table_.Reserve(rows, is_dense); }

  // It is zero at first. Some models' vectors all point nearly one way, and around their mean the
  // bytes go to what tells them apart. Earlier codes become invalid.
  void SetCentre(std::vector<float> centre) { centre_ = std::move(centre); }
  // The vector must be finite.
  void Encode(std::span<const float> vector, std::vector<int8_t>& code) const;
  // Whether these bytes, which may come from a damaged file, can be used as a code.
  bool IsValid(VectorCode code) const;

  // Sets each score to about the dot product of the query with that row's vector.
  void Score(VectorCode query, std::span<const int32_t> rows, float* scores) const;
  // By how much the true dot product may exceed that score: at the very most if `is_certain`, and
  // otherwise in all but about one case in 10,000.
  float Margin(VectorCode query, int32_t row, bool is_certain) const;

 private:
  int64_t width_;
  std::vector<float> centre_;
  RowTable<int8_t> table_;
};

float DotProduct(std::span<const float> a, std::span<const float> b);

}  // namespace paddle_lite
