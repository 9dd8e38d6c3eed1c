#include "paddle_lite/data/encoders/column_statistics.h"

#include <algorithm>
#include <limits>

namespace paddle_lite {
namespace {

bool IsWholeNumber(double value) { return value == std::trunc(value); }

// Where terms should cancel, as in 0.1 + 0.2 - 0.3, what remains is tiny and has only a few
// significant bits. A tiny measured value has many.
bool IsCancellationResidue(double value) {
  constexpr double kLargestResidue = 1e-12;
  constexpr int kResidueBits = 8;
  int exponent = 0;
  return std::abs(value) < kLargestResidue &&
         IsWholeNumber(std::ldexp(std::frexp(value, &exponent), kResidueBits));
}

}  // namespace

// Welford's algorithm, which stays accurate when the mean is large.
void ColumnStatistics::Add(double value) {
  const double difference = value - mean_;
  mean_ += difference / static_cast<double>(++count_);
  squares_ += difference * (value - mean_);
  min_ = std::min(min_, value);
  max_ = std::max(max_, value);
  if (distinct_.size() <= kMaxRoundedForms && std::ranges::count(distinct_, value) == 0)
    distinct_.push_back(value);
}

bool ColumnStatistics::IsConstantUpToRounding() const {
  constexpr double kDoubleNoise = 16 * std::numeric_limits<double>::epsilon();
  constexpr double kFloatNoise = 2 * std::numeric_limits<float>::epsilon();
  // Whole numbers that a double holds exactly, such as ids and times, are not rounded at all.
  if (std::abs(mean_) < 0x1p53 && std::ranges::all_of(distinct_, IsWholeNumber))
    return range() == 0;
  if (range() <= kDoubleNoise * std::abs(mean_)) return true;
  // Coordinates can differ by less than float32's precision too, but they take many values.
  return distinct_.size() <= kMaxRoundedForms &&
         (range() <= kFloatNoise * std::abs(mean_) ||
          std::ranges::all_of(distinct_, IsCancellationResidue));
}

double ColumnStatistics::Scale() const {
  return IsConstantUpToRounding() || deviation() == 0 ? std::max(1.0, range()) : deviation();
}

}  // namespace paddle_lite
