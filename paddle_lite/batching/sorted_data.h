#pragma once

#include <array>
#include <cstdint>

namespace paddle_lite {

// Detects data that is sorted or grouped by some value, which a shuffle buffer smaller than the
// data cannot mix. It runs a chi-squared test of whether the values are distributed alike in all
// segments of the data, in constant memory.
class SortedDataDetector {
 public:
  void AddClass(int32_t id);
  void AddNumber(float value);
  // Call it after each buffer's worth of samples, and after the last sample.
  void EndSegment();

  // The effect, chi-squared per sample, is near 0 for shuffled data, and about 1 or more for sorted
  // data. For a rare class that comes last, it is about that class's share.
  bool IsSorted(double least_effect) const;

 private:
  static constexpr int kBinBits = 10;
  using Histogram = std::array<double, 1 << kBinBits>;

  Histogram segment_{};
  Histogram total_{};
  Histogram squares_{};  // For each bin, the sum over the segments of count² / the segment's size.
  double segment_count_ = 0;
};

}  // namespace paddle_lite
