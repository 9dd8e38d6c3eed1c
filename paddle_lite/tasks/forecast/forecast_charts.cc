#include "paddle_lite/tasks/forecast/forecast_charts.h"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "paddle_lite/io/svg.h"

namespace paddle_lite {
namespace {

// Lines over evenly spaced steps.
class StepChart {
 public:
  static constexpr std::string_view kBlue = "#1f6fb2";
  static constexpr std::string_view kOrange = "#d9600b";
  static constexpr std::string_view kBlack = "#222";

  // The vertical axis holds `extremes`, which are finite.
  StepChart(size_t steps, const std::vector<double>& extremes, std::string_view title)
      : steps_(steps),
        axis_(std::ranges::min(extremes), std::ranges::max(extremes), /*is_logarithmic=*/false,
              FLT_MIN) {
    svg_ = R"(<svg width="900" height="280" viewBox="0 0 900 280" role="img">)";
    svg_ += SvgText(kLeft, 16, R"(font-weight="bold")", fmt::format("{:.60}", title));
    for (int tick = 0; tick <= axis_.ticks(); ++tick) {
      const double value = axis_.ValueAt(tick);
      svg_ +=
          fmt::format(R"(<path d="M{} {:.1f}H{}" stroke="#e4e4e4"/>)", kLeft, YOf(value), kRight);
      svg_ +=
          SvgText(kLeft - 8, YOf(value) + 4, R"(text-anchor="end")", fmt::format("{:.7g}", value));
    }
  }

  void AddTick(double step, std::string_view label) {
    svg_ += fmt::format(R"(<path d="M{:.1f} {}V{}" stroke="#e4e4e4"/>)", XOf(step), kTop, kBottom);
    svg_ += SvgText(XOf(step), kBottom + 18, R"(text-anchor="middle")", label);
  }

  void NumberSteps() {
    for (size_t step = 0; step < steps_; step += 1 + (steps_ - 1) / 24)
      AddTick(static_cast<double>(step), std::to_string(step + 1));
    svg_ += SvgText((kLeft + kRight) / 2, kBottom + 38, R"(text-anchor="middle")", "steps ahead");
  }

  void AddLine(const std::vector<double>& values, std::string_view name, std::string_view color) {
    // A line of one step is drawn as a dot.
    svg_ += fmt::format(
        R"(<path d="M{}h0" fill="none" stroke="{}" stroke-width="{}" stroke-linecap="round"/>)",
        Points(values, /*is_reversed=*/false), color, steps_ == 1 ? 8 : 1.5);
    svg_ += SvgText(kRight - 100 * lines_++, 16,
                    fmt::format(R"(text-anchor="end" fill="{}")", color), name);
  }

  void AddBand(const std::vector<double>& lows, const std::vector<double>& highs) {
    svg_ += fmt::format(R"(<path class="band" d="M{}{}Z" fill="{}" fill-opacity="0.2"/>)",
                        Points(lows, /*is_reversed=*/false), Points(highs, /*is_reversed=*/true),
                        kBlue);
  }

  std::string Finish() const { return svg_ + "</svg>\n"; }

 private:
  static constexpr double kLeft = 84;
  static constexpr double kRight = 836;
  static constexpr double kTop = 28;
  static constexpr double kBottom = 232;

  double XOf(double step) const {
    return std::lerp(kLeft, kRight, (step + 0.5) / static_cast<double>(steps_));
  }
  double YOf(double value) const { return std::lerp(kBottom, kTop, axis_.Place(value)); }

  std::string Points(const std::vector<double>& values, bool is_reversed) const {
    std::string text;
    for (size_t i = 0; i < steps_; ++i) {
      const size_t step = is_reversed ? steps_ - 1 - i : i;
      text += fmt::format("{:.1f} {:.1f} ", XOf(static_cast<double>(step)), YOf(values[step]));
    }
    return text;
  }

  size_t steps_;
  ChartAxis axis_;
  std::string svg_;
  int lines_ = 0;
};

// One member of each item, or nothing unless all of them can be drawn.
template <typename Item>
std::vector<double> ValuesToDraw(const std::vector<Item>& items, double Item::* member) {
  std::vector<double> values(items.size());
  std::ranges::transform(items, values.begin(), member);
  if (!std::ranges::all_of(values, [](double value) { return std::abs(value) <= FLT_MAX; }))
    values.clear();
  return values;
}

}  // namespace

std::string ChartOfForecasts(const TestReport::ForecastPlot& plot) {
  using Point = TestReport::ForecastPoint;
  const std::vector<double> actual = ValuesToDraw(plot.points, &Point::actual);
  const std::vector<double> low = ValuesToDraw(plot.points, &Point::low);
  const std::vector<double> forecast = ValuesToDraw(plot.points, &Point::forecast);
  const std::vector<double> high = ValuesToDraw(plot.points, &Point::high);
  if (actual.empty() || low.empty() || forecast.empty() || high.empty()) return "";
  StepChart chart(actual.size(),
                  {std::ranges::min(actual), std::ranges::max(actual), std::ranges::min(low),
                   std::ranges::max(high)},
                  plot.series);
  const size_t origins = plot.origins.size();
  for (size_t i = 0; i < origins; i += 1 + (origins - 1) / 5) {
    const size_t first_step = i * (actual.size() / origins);
    chart.AddTick(static_cast<double>(first_step) - 0.5, plot.origins[i]);
  }
  chart.AddBand(low, high);
  chart.AddLine(forecast, "forecast", StepChart::kBlue);
  chart.AddLine(actual, "actual", StepChart::kBlack);
  return chart.Finish();
}

std::string ChartOfErrorByHorizon(const std::vector<TestReport::HorizonStep>& steps) {
  const std::vector<double> errors = ValuesToDraw(steps, &TestReport::HorizonStep::mae);
  const std::vector<double> trivial = ValuesToDraw(steps, &TestReport::HorizonStep::baseline_mae);
  if (errors.empty()) return "";
  StepChart chart(steps.size(),
                  {0, std::ranges::max(errors), trivial.empty() ? 0 : std::ranges::max(trivial)},
                  "mean absolute error");
  chart.NumberSteps();
  if (!trivial.empty()) chart.AddLine(trivial, "trivial guess", StepChart::kOrange);
  chart.AddLine(errors, "model", StepChart::kBlue);
  return chart.Finish();
}

std::string ChartOfCoverageByHorizon(const std::vector<TestReport::HorizonStep>& steps) {
  const std::vector<double> shares = ValuesToDraw(steps, &TestReport::HorizonStep::coverage);
  if (shares.empty()) return "";
  StepChart chart(steps.size(), {0, 1}, "share of values inside the band");
  chart.NumberSteps();
  chart.AddLine(shares, "model", StepChart::kBlue);
  return chart.Finish();
}

}  // namespace paddle_lite
