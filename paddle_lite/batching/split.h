#pragma once

#include <cmath>
#include <cstdint>

#include "math/philox.h"

namespace paddle_lite {

// Which samples of some files are meant: all, those held out for validation, or the rest.
struct Split {
  double held_out_share = 0;
  bool takes_held_out = false;

  // One sample at random from each run of 1 / share. So the share is exact, data that is sorted by
  // class is split class by class, and no count is needed beforehand. It is the same for every
  // seed.
  bool IsHeldOut(int64_t sample) const {
    if (held_out_share == 0) return false;
    const auto start_of = [this](int64_t run) {
      return static_cast<int64_t>(std::ceil(static_cast<double>(run) / held_out_share));
    };
    auto run = static_cast<int64_t>(static_cast<double>(sample) * held_out_share);
    run += static_cast<int>(start_of(run + 1) <= sample) -
           static_cast<int>(start_of(run) > sample);  // Rounding.
    const int64_t start = start_of(run);
    return sample ==
           start + static_cast<int64_t>(Below(start_of(run + 1) - start, Draw64(0, run, 0)));
  }

  bool Takes(int64_t sample) const { return IsHeldOut(sample) == takes_held_out; }
};

}  // namespace paddle_lite
