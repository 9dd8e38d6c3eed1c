#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "paddle_lite/data/encoders/column_statistics.h"
#include "paddle_lite/data/reservoir.h"
#include "paddle_lite/tasks/report/scorecard.h"

namespace paddle_lite {

// R², the error of always estimating the mean, and a chart of estimates against their targets.
class NumberScorecard : public Scorecard {
 public:
  // The loss has a data layer as its target.
  NumberScorecard(const Graph& graph, const Node& loss);

  double Add(std::span<float> scores, const Batch& batch, int64_t sample) override;
  Outcome Describe() const override;
  void Finish(Report& report) override;

 protected:
  // Call it for each of a sample's values in turn, from index 0. Returns the absolute error.
  double AddValue(int64_t index, double actual, double estimate);
  // Without a `guess`, the baseline is always the mean.
  void AddBaselineAndR2(Report& report, const std::string& guess = "", double guess_mae = 0) const;

 private:
  static constexpr int64_t kMaxPoints = 2000;

  const Node& target_;
  std::span<const float> levels_;
  std::vector<ColumnStatistics> targets_;
  double squared_errors_ = 0;
  double count_ = 0;
  Reservoir<std::pair<double, double>> points_{kMaxPoints};
  std::pair<double, double> worst_;  // The last sample's target and estimate that differ most.
};

}  // namespace paddle_lite
