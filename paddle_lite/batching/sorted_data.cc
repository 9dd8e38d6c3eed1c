#include "paddle_lite/batching/sorted_data.h"

#include <bit>
#include <cmath>
#include <numeric>

namespace paddle_lite {

void SortedDataDetector::AddClass(int32_t id) {
  ++segment_[static_cast<uint32_t>(id) % segment_.size()];
}

// A float's top bits are its sign and its magnitude, which makes bins for numbers of any scale.
void SortedDataDetector::AddNumber(float value) {
  ++segment_[std::bit_cast<uint32_t>(value) >> (32 - kBinBits)];
}

void SortedDataDetector::EndSegment() {
  const double size = std::accumulate(segment_.begin(), segment_.end(), 0.0);
  if (size == 0) return;
  for (size_t bin = 0; bin < segment_.size(); ++bin) {
    total_[bin] += segment_[bin];
    squares_[bin] += segment_[bin] * segment_[bin] / size;
  }
  segment_ = {};
  ++segment_count_;
}

bool SortedDataDetector::IsSorted(double least_effect) const {
  constexpr double kStandardErrors = 4;
  double samples = 0;
  double bins = 0;
  double effect = -1;
  for (size_t bin = 0; bin < total_.size(); ++bin) {
    if (total_[bin] == 0) continue;
    samples += total_[bin];
    effect += squares_[bin] / total_[bin];
    ++bins;
  }
  if (bins < 2 || segment_count_ < 2) return false;
  const double degrees_of_freedom = (bins - 1) * (segment_count_ - 1);
  const double by_chance = degrees_of_freedom + kStandardErrors * std::sqrt(2 * degrees_of_freedom);
  return effect > least_effect + by_chance / samples;
}

}  // namespace paddle_lite
