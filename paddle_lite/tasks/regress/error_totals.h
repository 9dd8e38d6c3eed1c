#pragma once

#include <cmath>

#include "paddle_lite/tasks/metrics.h"

namespace paddle_lite {

// The sums behind the RMSE, the MAE and the coverage of estimated numbers.
class ErrorTotals {
 public:
  void Add(double error, bool is_covered) {
    squared_errors_ += error * error;
    absolute_errors_ += std::abs(error);
    covered_ += is_covered ? 1 : 0;
    ++count_;
  }

  void SumOverRanks(const Ranks& ranks) {
    ranks.SumEach({&squared_errors_, &absolute_errors_, &covered_, &count_});
  }

  MetricValues Results(bool has_interval) const {
    MetricValues results = {{"rmse", std::sqrt(squared_errors_ / count_)},
                            {"mae", absolute_errors_ / count_}};
    if (has_interval) results.emplace_back("coverage", covered_ / count_);
    return results;
  }

 private:
  double squared_errors_ = 0;
  double absolute_errors_ = 0;
  double covered_ = 0;
  double count_ = 0;
};

}  // namespace paddle_lite
