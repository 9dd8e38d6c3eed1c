#include "paddle_lite/tasks/regress/number_scorecard.h"
#include <cmath>
#include "paddle_lite/tasks/regress/quantiles.h"
#include "paddle_lite/tasks/report/charts.h"

namespace paddle_lite {

NumberScorecard::NumberScorecard(const Graph& graph, const Node& loss)
    : target_(graph.node(loss.target())),
      levels_(QuantileLevelsOf(loss)),
      targets_(target_.type().width()) {}

double NumberScorecard::Add(std::span<float> scores, const Batch& batch, int64_t sample) {
  const int64_t width = std::ssize(targets_);
  SortQuantiles(scores, std::ssize(levels_), width);
  const std::span<const float> estimates = scores.subspan(IndexOfMedian(levels_) * width, width);
  double error_sum = 0;
  for (int64_t i = 0; i < width; ++i) {
    const double actual =
        target_.encoder->Restore(batch.columns[target_.column].floats[sample * width + i], i);
    const double estimate = target_.encoder->Restore(estimates[i], i);
    error_sum += AddValue(i, actual, estimate);
    if (auto* slot = points_.NextSlot()) *slot = {actual, estimate};
  }
  return error_sum / static_cast<double>(width);
}

double NumberScorecard::AddValue(int64_t index, double actual, double estimate) {
  const double error = std::abs(estimate - actual);
  targets_[index].Add(actual);
  squared_errors_ += error * error;
  ++count_;
  if (index == 0 || !(error <= std::abs(worst_.second - worst_.first))) worst_ = {actual, estimate};
  return error;
}

Scorecard::Outcome NumberScorecard::Describe() const {
  const int digits = target_.encoder->RestoresToDoubles() ? 12 : 6;
  return {fmt::format("{:.{}g}", worst_.first, digits),
          fmt::format("{:.{}g}", worst_.second, digits)};
}

void NumberScorecard::AddBaselineAndR2(Report& report, const std::string& guess,
                                       double guess_mae) const {
  double variance = 0;
  for (const ColumnStatistics& column : targets_)
    variance += std::pow(column.deviation(), 2) / static_cast<double>(targets_.size());
  guess.empty() ? report.SetBaseline("always the mean", {{"rmse", std::sqrt(variance)}})
                : report.SetBaseline(guess, {{"mae", guess_mae}});
  if (variance > 0) report.AddScore("r2", "R²", 1 - squared_errors_ / count_ / variance);
}

void NumberScorecard::Finish(Report& report) {
  AddBaselineAndR2(report);
  DotChart chart{"predicted", "actual"};
  for (const auto& [actual, estimate] : points_.items()) chart.dots.push_back({estimate, actual});
  report.Add("_points", points_.items());
  report.AddCharts("Estimates", fmt::format("A sample of {} targets.", chart.dots.size()),
                   ToSvg(chart));
}

}  // namespace paddle_lite
