// A forecast's errors by horizon, those of repeating the last season, and its course over time.

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "paddle_lite/tasks/forecast/forecast_decoder.h"
#include "paddle_lite/tasks/forecast/forecast_task.h"
#include "paddle_lite/tasks/forecast/seasonal_guess.h"
#include "paddle_lite/tasks/regress/number_scores.h"
#include "paddle_lite/tasks/regress/quantiles.h"
#include "paddle_lite/tasks/report/charts.h"

namespace paddle_lite {
namespace {

class ForecastScorecard : public NumberScorecard {
 public:
  ForecastScorecard(const Graph& graph, const Node& loss, const ForecastDecoder& decoder)
      : NumberScorecard(graph, loss),
        decoder_(decoder),
        median_(IndexOfMedian(QuantileLevelsOf(loss))),
        forecast_(decoder.levels() * decoder.horizon()),
        errors_(decoder.horizon()),
        covered_(decoder.horizon()) {
    for (const int64_t season : SeasonsToRepeat(decoder))
      season_errors_[season].resize(decoder.horizon());
  }

  double Add(std::span<float> scores, const Batch& batch, int64_t sample) override {
    const int64_t horizon = decoder_.horizon();
    decoder_.Decode(batch, sample, scores, forecast_);
    Plot* plot = PlotToExtend(batch, sample);
    double error_sum = 0;
    for (int64_t step = 0; step < horizon; ++step) {
      const Point point{decoder_.ActualAt(batch, sample, step), forecast_[step],
                        forecast_[median_ * horizon + step],
                        forecast_[(decoder_.levels() - 1) * horizon + step]};
      const double error = AddValue(step, point.actual, point.forecast);
      errors_[step] += error;
      covered_[step] += point.low <= point.actual && point.actual <= point.high ? 1 : 0;
      error_sum += error;
      if (plot != nullptr) plot->points.push_back(point);
      for (auto& [season, errors] : season_errors_)
        errors[step] += ErrorOfRepeating(decoder_, season, batch, sample, step);
    }
    ++windows_;
    return error_sum / static_cast<double>(horizon);
  }

  void Finish(Report& report) override {
    const auto total_of = [](const auto& season) {
      return std::accumulate(season.second.begin(), season.second.end(), 0.0);
    };
    const auto best = std::ranges::min_element(season_errors_, {}, total_of);
    ShowPlots(report);
    if (best == season_errors_.end()) {
      AddBaselineAndR2(report);
      return ShowHorizon({}, report);
    }
    AddBaselineAndR2(report, DescribeRepeating(best->first),
                     total_of(*best) / (windows_ * static_cast<double>(errors_.size())));
    ShowHorizon(MeansOf(best->second), report);
  }

 private:
  // `low` and `high` are the outer quantiles.
  struct Point {
    double actual;
    double low;
    double forecast;
    double high;
  };

  // The latest forecasts of one series, each of which starts where the one before it ends.
  struct Plot {
    std::string series;
    std::vector<std::string> origins = {};  // The time that each was made at.
    std::vector<Point> points = {};
  };

  static constexpr size_t kMaxPlots = 6;
  static constexpr int64_t kMaxPlottedSteps = 400;

  std::vector<double> MeansOf(std::vector<double> sums) const {
    for (double& sum : sums) sum /= windows_;
    return sums;
  }

  void ShowPlots(Report& report) const {
    std::string svg;
    for (const Plot& plot : plots_) {
      const auto all = [&](double Point::* member) {
        std::vector<double> values(plot.points.size());
        std::ranges::transform(plot.points, values.begin(), member);
        return values;
      };
      svg += ToSvg(StepChart{.title = plot.series,
                             .lines = {{"forecast", StepChart::kBlue, all(&Point::forecast)},
                                       {"actual", StepChart::kBlack, all(&Point::actual)}},
                             .lows = all(&Point::low),
                             .highs = all(&Point::high),
                             .labels = plot.origins});
    }
    report.AddCharts("Forecasts",
                     fmt::format("The latest forecasts of {} steps, one after the other. The band "
                                 "lies between the outer quantiles.",
                                 errors_.size()),
                     svg);
  }

  // `trivial` is empty, or has the baseline's mean absolute error at each step.
  void ShowHorizon(const std::vector<double>& trivial, Report& report) const {
    const bool has_band = decoder_.levels() > 1;
    OrderedJson rows;
    for (size_t step = 0; step < errors_.size(); ++step) {
      rows.push_back({{"mae", errors_[step] / windows_},
                      {"baseline_mae", trivial.empty() ? NAN : trivial[step]},
                      {"coverage", has_band ? covered_[step] / windows_ : NAN}});
    }
    report.Add("horizon", std::move(rows));
    StepChart errors{"mean absolute error", {}, {0}};
    if (!trivial.empty()) errors.lines.push_back({"trivial guess", StepChart::kOrange, trivial});
    errors.lines.push_back({"model", StepChart::kBlue, MeansOf(errors_)});
    const StepChart coverage{"share of values inside the band",
                             {{"model", StepChart::kBlue, MeansOf(covered_)}},
                             {0, 1}};
    report.AddCharts("Error by horizon", "Over the forecasts from every row.",
                     ToSvg(errors) + (has_band ? ToSvg(coverage) : ""));
  }

  // Returns null if the sample is in no plot. If it comes from rows, its kept texts are its time,
  // the names of its series, and its place.
  Plot* PlotToExtend(const Batch& batch, int64_t sample) {
    std::string time;
    std::string series;
    for (size_t key = 0; !batch.kept.empty() && key + 1 < batch.kept[sample].size(); ++key) {
      if (key > 1) series += ", ";
      (key == 0 ? time : series) += WithoutJsonMark(batch.kept[sample][key]);
    }
    if (plots_.empty() || plots_.back().series != series) {
      if (plots_.size() == kMaxPlots) return nullptr;
      plots_.push_back({series});
      windows_of_series_ = 0;
    }
    if (windows_of_series_++ % decoder_.horizon() != 0) return nullptr;
    Plot& plot = plots_.back();
    if (std::ssize(plot.points) >= kMaxPlottedSteps) {
      plot.origins.erase(plot.origins.begin());
      plot.points.erase(plot.points.begin(), plot.points.begin() + decoder_.horizon());
    }
    plot.origins.push_back(std::move(time));
    return &plot;
  }

  ForecastDecoder decoder_;
  int64_t median_;
  std::vector<double> forecast_;
  std::vector<double> errors_;  // For each step, these two are sums over the windows.
  std::vector<double> covered_;
  // The summed absolute error of repeating each season, for each step.
  std::map<int64_t, std::vector<double>> season_errors_;
  double windows_ = 0;
  std::vector<Plot> plots_;
  int64_t windows_of_series_ = 0;
};

}  // namespace

std::unique_ptr<Scorecard> MakeForecastScorecard(const Graph& graph, const Node& loss) {
  return std::make_unique<ForecastScorecard>(graph, loss, ForecastDecoder::Of(graph, loss).value());
}

}  // namespace paddle_lite
