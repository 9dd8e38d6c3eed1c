// How estimated numbers are judged.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "paddle_lite/data/encoders/column_statistics.h"
#include "paddle_lite/data/reservoir.h"
#include "paddle_lite/tasks/metrics.h"
#include "paddle_lite/tasks/regress/quantiles.h"
#include "paddle_lite/tasks/report/charts.h"
#include "paddle_lite/tasks/report/report.h"

namespace paddle_lite {

// RMSE and MAE, in the target's own units and not the standardised ones. With quantiles, they are
// those of the level nearest the median, and coverage is the share of targets between the outer
// two.
class NumberMetrics : public TargetMetrics {
 public:
  NumberMetrics(const Network& network, int loss)
      : TargetMetrics(network, loss),
        levels_(QuantileLevelsOf(network.graph.node(loss))),
        targets_(target().type().width()) {}

  void SumOverRanks(const Ranks& ranks) override {
    ranks.SumEach({&squared_errors_, &absolute_errors_, &covered_, &count_});
  }

  MetricValues Results() override {
    MetricValues results = {{"rmse", std::sqrt(squared_errors_ / count_)},
                            {"mae", absolute_errors_ / count_}};
    if (levels_.size() > 1) results.emplace_back("coverage", covered_ / count_);
    return results;
  }

  std::optional<Judgement> Judge() const override {
    Judgement judgement = NewJudgement("rmse", SampleScores::Form::kRootError, "always the mean");
    const auto width = static_cast<double>(targets_.size());
    for (const Record& record : records()) {
      judgement.model.Add(record[0], width);
      judgement.trivial.Add(record[1], width);
    }
    return judgement;
  }

 protected:
  void AddError(double error, bool is_covered) {
    squared_errors_ += error * error;
    absolute_errors_ += std::abs(error);
    covered_ += is_covered ? 1 : 0;
    ++count_;
  }

 private:
  void AddValues(std::span<const float> outputs, const Column& targets) override {
    const int64_t width = target().type().width();
    const int64_t levels = std::max<int64_t>(std::ssize(levels_), 1);
    const int64_t median = IndexOfMedian(levels_);
    std::vector<float> estimates(outputs.begin(), outputs.end());
    SortQuantiles(estimates, levels, width);
    double squared_error = 0;
    double squared_deviation = 0;
    for (int64_t at = 0; at < std::ssize(targets.floats); ++at) {
      const auto restore = [&](double value) {
        return target().is_data() ? target().encoder->Restore(value, at % width) : value;
      };
      const auto estimate = [&](int64_t level) {
        return estimates[(at / width * levels + level) * width + at % width];
      };
      const float wanted = targets.floats[at];
      const double error = restore(estimate(median)) - restore(wanted);
      AddError(error, estimate(0) <= wanted && wanted <= estimate(levels - 1));
      // As in Welford's method, these add up to the squared deviations from the final mean.
      ColumnStatistics& column = targets_[at % width];
      const double from_earlier_mean = restore(wanted) - column.mean();
      column.Add(restore(wanted));
      squared_deviation += from_earlier_mean * (restore(wanted) - column.mean());
      squared_error += error * error;
      if ((at + 1) % width != 0) continue;
      if (Record* record = NextRecord()) *record = {squared_error, squared_deviation};
      squared_error = squared_deviation = 0;
    }
  }

  std::span<const float> levels_;
  std::vector<ColumnStatistics> targets_;
  double squared_errors_ = 0;
  double absolute_errors_ = 0;
  double covered_ = 0;
  double count_ = 0;
};

// R², the error of always estimating the mean, and a chart of estimates against their targets.
class NumberScorecard : public Scorecard {
 public:
  // The loss has a data layer as its target.
  NumberScorecard(const Graph& graph, const Node& loss)
      : target_(graph.node(loss.target())),
        levels_(QuantileLevelsOf(loss)),
        targets_(target_.type().width()) {}

  double Add(std::span<float> scores, const Batch& batch, int64_t sample) override {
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

  Outcome Describe() const override {
    const int digits = target_.encoder->RestoresToDoubles() ? 12 : 6;
    return {fmt::format("{:.{}g}", worst_.first, digits),
            fmt::format("{:.{}g}", worst_.second, digits)};
  }

  void Finish(Report& report) override {
    AddBaselineAndR2(report);
    DotChart chart{"predicted", "actual"};
    for (const auto& [actual, estimate] : points_.items()) chart.dots.push_back({estimate, actual});
    report.Add("_points", points_.items());
    report.AddCharts("Estimates", fmt::format("A sample of {} targets.", chart.dots.size()),
                     ToSvg(chart));
  }

 protected:
  // Call it for each of a sample's values in turn, from index 0. Returns the absolute error.
  double AddValue(int64_t index, double actual, double estimate) {
    const double error = std::abs(estimate - actual);
    targets_[index].Add(actual);
    squared_errors_ += error * error;
    ++count_;
    if (index == 0 || !(error <= std::abs(worst_.second - worst_.first)))
      worst_ = {actual, estimate};
    return error;
  }

  // Without a `guess`, the baseline is always the mean.
  void AddBaselineAndR2(Report& report, const std::string& guess = "", double guess_mae = 0) const {
    double variance = 0;
    for (const ColumnStatistics& column : targets_)
      variance += std::pow(column.deviation(), 2) / static_cast<double>(targets_.size());
    guess.empty() ? report.SetBaseline("always the mean", {{"rmse", std::sqrt(variance)}})
                  : report.SetBaseline(guess, {{"mae", guess_mae}});
    if (variance > 0) report.AddScore("r2", "R²", 1 - squared_errors_ / count_ / variance);
  }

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
