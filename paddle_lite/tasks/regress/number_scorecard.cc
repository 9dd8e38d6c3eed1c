// R², and the error of a trivial estimate.

#include <algorithm>
#include <cmath>

#include "paddle_lite/data/encoders/column_statistics.h"
#include "paddle_lite/data/reservoir.h"
#include "paddle_lite/tasks/regress/quantiles.h"
#include "paddle_lite/tasks/report/scorecard.h"

namespace paddle_lite {
namespace {

class NumberScorecard : public Scorecard {
 public:
  NumberScorecard(const Graph& graph, const Node& loss)
      : target_(graph.node(loss.target())),
        levels_(QuantileLevelsOf(loss)),
        targets_(target_.type().width()) {}

  double Add(std::span<float> scores, const Batch& batch, int64_t sample) override {
    const int64_t width = std::ssize(targets_);
    SortQuantiles(scores, std::ssize(levels_), width);
    const std::span<const float> estimates = scores.subspan(IndexOfMedian(levels_) * width, width);
    double error_sum = 0;
    double largest_error = -1;
    for (int64_t i = 0; i < width; ++i, ++count_) {
      const Encoder& encoder = *target_.encoder;
      const std::pair point(
          encoder.Restore(batch.columns[target_.column].floats[sample * width + i], i),
          encoder.Restore(estimates[i], i));
      const double error = std::abs(point.second - point.first);
      targets_[i].Add(point.first);
      squared_errors_ += error * error;
      error_sum += error;
      if (!(error <= largest_error))
        std::tie(largest_error, worst_point_) = std::pair(error, point);
      if (auto* slot = points_.NextSlot()) *slot = point;
    }
    return error_sum / static_cast<double>(width);
  }

  void Describe(TestReport::WorstRow& row) const override {
    const int digits = target_.encoder->RestoresToDoubles() ? 12 : 6;
    row.actual = fmt::format("{:.{}g}", worst_point_.first, digits);
    row.predicted = fmt::format("{:.{}g}", worst_point_.second, digits);
  }

  void Finish(TestReport& report) override {
    double variance = 0;
    for (const ColumnStatistics& column : targets_)
      variance += std::pow(column.deviation(), 2) / static_cast<double>(targets_.size());
    if (variance > 0) report.r2 = 1 - squared_errors_ / count_ / variance;
    report.points = std::move(points_.items());
    report.baseline = "always the mean";
    report.baseline_metrics = {{"rmse", std::sqrt(variance)}};
  }

 private:
  static constexpr int64_t kMaxPoints = 2000;

  const Node& target_;
  std::span<const float> levels_;
  std::vector<ColumnStatistics> targets_;
  double squared_errors_ = 0;
  double count_ = 0;
  Reservoir<std::pair<double, double>> points_{kMaxPoints};
  std::pair<double, double>
      worst_point_;  // The last sample's target and estimate that differ most.
};

}  // namespace

std::unique_ptr<Scorecard> MakeNumberScorecard(const Graph& graph, const Node& loss) {
  return std::make_unique<NumberScorecard>(graph, loss);
}

}  // namespace paddle_lite
