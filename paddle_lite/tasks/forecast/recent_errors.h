#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "paddle_lite/data/encoders/window_encoder.h"

namespace paddle_lite {

// How one interval did in the latest forecasts of a series. A season that training did not see can
// be wilder or calmer than the held-out time, and these show it. Windows come series by series, in
// the order of their times.
class RecentErrors {
 public:
  // The interval should cover this share of the values.
  RecentErrors(int64_t horizon, double share) : backtests_(horizon), share_(share) {}

  // What to widen the interval by, judging only by forecasts whose futures are over at `origin`.
  double FactorAt(const WindowOrigin& origin);
  // After FactorAt: for some steps of that window, the factor that would just have covered each.
  void Add(const WindowOrigin& origin, std::vector<float> needed_factors) {
    windows_.push_back({origin.position, std::move(needed_factors)});
  }

 private:
  struct Window {
    double position;
    std::vector<float> needed_factors;
  };

  Backtests backtests_;
  double share_;
  double series_ = -1;
  std::deque<Window> windows_;
};

}  // namespace paddle_lite
