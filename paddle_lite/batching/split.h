#pragma once

#include <cmath>
#include <cstdint>

#include "math/philox.h"

namespace paddle_lite {

// A train/validation split: selects all samples, those held out for validation, or the rest.
struct Split {
  double held_out_share = 0;
  bool takes_held_out = false;

  // Holds out one random sample from each group of 1 / share consecutive ones. So the share is
  // exact, data that is sorted by class gets a stratified split, and the number of samples need not
  // be known. The choice does not depend on the seed.
  bool IsHeldOut(int64_t sample) const {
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

  bool Takes(int64_t sample) const { return IsHeldOut(sample) == takes_held_out; }
};

}  // namespace paddle_lite
