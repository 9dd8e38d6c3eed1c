#pragma once

#include <cmath>
#include <cstdint>
#include <span>

#include "math/philox.h"

namespace paddle_lite {

// What a sample of the training data is used for. kTest is a fold of cross-validation, and kNone is
// for a window that lies across a split, or a row that comes after the fold that is tested.
enum class Part : uint8_t { kTrain, kValidation, kTest, kNone };

// Selects one part of the training data.
struct Split {
  double held_out_share = 0;  // The validation part's.
  Part taken = Part::kTrain;
  // Each sample's part. If there are none, the validation part is chosen at random.
  std::span<const Part> parts = {};

  Part PartOf(int64_t sample) const {
    if (!parts.empty()) return sample < std::ssize(parts) ? parts[sample] : Part::kNone;
    return IsHeldOutAtRandom(sample) ? Part::kValidation : Part::kTrain;
  }
  bool IsHeldOut(int64_t sample) const { return PartOf(sample) != Part::kTrain; }
  bool Takes(int64_t sample) const { return PartOf(sample) == taken; }

  // Holds out one random sample from each group of 1 / share consecutive ones. So the share is
  // exact, data that is sorted by class gets a stratified split, and the number of samples need not
  // be known. The choice does not depend on the seed.
  bool IsHeldOutAtRandom(int64_t sample) const {
    if (held_out_share == 0) return false;
    const auto start_of = [this](int64_t group) {
      return static_cast<int64_t>(std::ceil(static_cast<double>(group) / held_out_share));
    };
    auto group = static_cast<int64_t>(static_cast<double>(sample) * held_out_share);
    group += static_cast<int>(start_of(group + 1) <= sample) -
             static_cast<int>(start_of(group) > sample);  // Corrects for rounding.
    const int64_t start = start_of(group);
    return sample ==
           start + static_cast<int64_t>(Below(start_of(group + 1) - start, Draw64(0, group, 0)));
  }
};

}  // namespace paddle_lite
