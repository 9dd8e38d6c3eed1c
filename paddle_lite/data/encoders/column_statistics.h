#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

namespace paddle_lite {

// The mean and the spread of a column of numbers, in one pass and constant memory.
class ColumnStatistics {
 public:
  void Add(double value);

  int64_t count() const { return count_; }
  double mean() const { return mean_; }
  double deviation() const { return std::sqrt(squares_ / static_cast<double>(count_)); }
  double range() const { return max_ - min_; }

  // Whether the values are equal but for floating-point rounding, as are 0.3 and its float32 form
  // 0.30000001192092896. Standardizing such a column would magnify noise millions of times.
  bool IsConstantUpToRounding() const;
  // What standardizing divides by: the deviation, unless the column is constant.
  double Scale() const;

 private:
  static constexpr size_t kMaxRoundedForms = 8;

  int64_t count_ = 0;
  double mean_ = 0;
  double squares_ = 0;  // The sum of squared differences from the mean.
  double min_ = INFINITY;
  double max_ = -INFINITY;
  std::vector<double> distinct_;  // At most one more than kMaxRoundedForms.
};

// Whether the mean is so many deviations from zero that float32 would blur the column's values.
inline bool NeedsDoubles(double mean, double deviation) {
  return std::abs(mean) > (1 << 12) * deviation;
}

}  // namespace paddle_lite
