#include "paddle_lite/tasks/forecast/recent_errors.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace paddle_lite {

double RecentErrors::FactorAt(const WindowOrigin& origin) {
  // So many backtests count as much as the calibration. It was chosen on the development series.
  constexpr double kBacktestsOfHalfWeight = 19;
  constexpr double kLeastFactor = 0.25;
  constexpr double kLargestFactor = 8;
  const auto position_of = [&](int number) {
    return origin.position - static_cast<double>(backtests_.StepsBack(number));
  };
  if (std::exchange(series_, origin.series) != origin.series) windows_.clear();
  while (!windows_.empty() && windows_.front().position < position_of(Backtests::kCount - 1))
    windows_.pop_front();
  std::vector<float> needed;
  double count = 0;
  for (int number = 0; number < Backtests::kCount; ++number) {
    const auto found =
        std::ranges::lower_bound(windows_, position_of(number), {}, &Window::position);
    if (found == windows_.end() || found->position != position_of(number)) continue;
    needed.insert(needed.end(), found->needed_factors.begin(), found->needed_factors.end());
    ++count;
  }
  if (needed.empty()) return 1;
  const auto quantile =
      needed.begin() + static_cast<int64_t>(share_ * static_cast<double>(needed.size()));
  std::ranges::nth_element(needed, quantile);
  return std::pow(std::clamp<double>(*quantile, kLeastFactor, kLargestFactor),
                  count / (count + kBacktestsOfHalfWeight));
}

}  // namespace paddle_lite
