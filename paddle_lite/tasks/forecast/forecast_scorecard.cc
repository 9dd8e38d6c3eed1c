// A forecast's errors by horizon, those of repeating the last season, and its course over time.

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "paddle_lite/tasks/regress/quantiles.h"
#include "paddle_lite/tasks/report/scorecard.h"

namespace paddle_lite {
namespace {

class ForecastScorecard : public Scorecard {
 public:
  ForecastScorecard(const Node& loss, const ForecastDecoder& decoder, size_t key_count)
      : decoder_(decoder),
        median_(IndexOfMedian(QuantileLevelsOf(loss))),
        key_count_(key_count),
        forecast_(decoder.levels() * decoder.horizon()),
        steps_(decoder.horizon()),
        targets_(decoder.horizon()) {
    if (decoder.past() == nullptr) return;
    // The last value, and the usual seasons of quarters, days, months, weeks, hours and half hours.
    for (const int season : {1, 4, 5, 7, 12, 24, 48, 52, 96, 168, 336}) AddSeason(season);
    for (const WeeklyCalendar& week :
         decoder.target().encoder->columns()[0].series.trained_step->calendars)
      AddSeason(std::ssize(week));
  }

  double Add(std::span<float> scores, const Batch& batch, int64_t sample) override {
    const int64_t horizon = decoder_.horizon();
    const SeriesScale scale = decoder_.ScaleOf(batch, sample);
    decoder_.Decode(batch, sample, scores, forecast_);
    TestReport::ForecastPlot* plot = PlotToExtend(batch, sample);
    double error_sum = 0;
    double largest_error = -1;
    for (int64_t step = 0; step < horizon; ++step) {
      const TestReport::ForecastPoint point{decoder_.ActualAt(batch, sample, step), forecast_[step],
                                            forecast_[median_ * horizon + step],
                                            forecast_[(decoder_.levels() - 1) * horizon + step]};
      const double error = std::abs(point.forecast - point.actual);
      steps_[step].mae += error;
      steps_[step].coverage += point.low <= point.actual && point.actual <= point.high ? 1 : 0;
      targets_[step].Add(point.actual);
      squared_errors_ += error * error;
      error_sum += error;
      if (!(error <= largest_error)) std::tie(largest_error, worst_) = std::pair(error, point);
      if (plot != nullptr) plot->points.push_back(point);
      for (auto& [season, errors] : season_errors_) {
        const int64_t end = (sample + 1) * decoder_.past()->type().width();
        const float repeated =
            batch.columns[decoder_.past()->column].floats[end - season + step % season];
        errors[step] += std::abs(scale.Restore(repeated) - point.actual);
      }
    }
    ++windows_;
    return error_sum / static_cast<double>(horizon);
  }

  void Describe(TestReport::WorstRow& row) const override {
    const int digits = decoder_.target().encoder->RestoresToDoubles() ? 12 : 6;
    row.actual = fmt::format("{:.{}g}", worst_.actual, digits);
    row.predicted = fmt::format("{:.{}g}", worst_.forecast, digits);
  }

  void Finish(TestReport& report) override {
    const auto horizon = static_cast<double>(steps_.size());
    double variance = 0;
    for (const ColumnStatistics& step : targets_)
      variance += std::pow(step.deviation(), 2) / horizon;
    if (variance > 0) report.r2 = 1 - squared_errors_ / (windows_ * horizon) / variance;
    report.baseline = "always the mean";
    report.baseline_metrics = {{"rmse", std::sqrt(variance)}};
    const auto total_of = [](const auto& season) {
      return std::accumulate(season.second.begin(), season.second.end(), 0.0);
    };
    const auto best = std::ranges::min_element(season_errors_, {}, total_of);
    const bool has_season = best != season_errors_.end();
    if (has_season) {
      report.baseline = best->first == 1 ? "repeating the last value"
                                         : fmt::format("repeating the last {} steps", best->first);
      report.baseline_metrics = {{"mae", total_of(*best) / (windows_ * horizon)}};
    }
    for (size_t step = 0; step < steps_.size(); ++step) {
      report.horizon.push_back({steps_[step].mae / windows_,
                                has_season ? best->second[step] / windows_ : NAN,
                                decoder_.levels() > 1 ? steps_[step].coverage / windows_ : NAN});
    }
    report.forecast_plots = std::move(plots_);
  }

 private:
  static constexpr size_t kMaxPlots = 6;
  static constexpr int64_t kMaxPlottedSteps = 400;

  void AddSeason(int64_t season) {
    if (season > 0 && season <= decoder_.past()->type().width())
      season_errors_[season].resize(decoder_.horizon());
  }

  // A plot has the latest forecasts of its series, each of which starts where the one before ends.
  // Returns null if this sample is not one of them.
  TestReport::ForecastPlot* PlotToExtend(const Batch& batch, int64_t sample) {
    std::string time;
    std::string series;
    for (size_t key = 0; key < key_count_; ++key) {
      if (key > 1) series += ", ";
      (key == 0 ? time : series) += WithoutJsonMark(batch.kept[sample][key]);
    }
    if (plots_.empty() || plots_.back().series != series) {
      if (plots_.size() == kMaxPlots) return nullptr;
      plots_.push_back({series});
      windows_of_series_ = 0;
    }
    if (windows_of_series_++ % decoder_.horizon() != 0) return nullptr;
    TestReport::ForecastPlot& plot = plots_.back();
    if (std::ssize(plot.points) >= kMaxPlottedSteps) {
      plot.origins.erase(plot.origins.begin());
      plot.points.erase(plot.points.begin(), plot.points.begin() + decoder_.horizon());
    }
    plot.origins.push_back(std::move(time));
    return &plot;
  }

  ForecastDecoder decoder_;
  int64_t median_;
  size_t key_count_;
  std::vector<double> forecast_;
  std::vector<TestReport::HorizonStep> steps_;  // Sums over the windows.
  std::vector<ColumnStatistics> targets_;
  // The summed absolute error of repeating each season, for each step.
  std::map<int64_t, std::vector<double>> season_errors_;
  double squared_errors_ = 0;
  double windows_ = 0;
  TestReport::ForecastPoint worst_;  // Of the last sample.
  std::vector<TestReport::ForecastPlot> plots_;
  int64_t windows_of_series_ = 0;
};

}  // namespace

std::unique_ptr<Scorecard> MakeForecastScorecard(const Graph& graph, const Node& loss,
                                                 size_t key_count) {
  const std::optional<ForecastDecoder> decoder = ForecastDecoder::Of(graph, loss);
  return decoder ? std::make_unique<ForecastScorecard>(loss, *decoder, key_count) : nullptr;
}

}  // namespace paddle_lite
