#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <ranges>

#include "base/portable.h"
#include "paddle_lite/io/svg.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/training/save_dir/run_history.h"

namespace paddle_lite {
namespace {

constexpr int kChartWidth = 420;
constexpr int kChartHeight = 280;
// The edges of the plot within a chart.
constexpr double kPlotLeft = 60;
constexpr double kPlotRight = kChartWidth - 24;
constexpr double kPlotTop = 40;
constexpr double kPlotBottom = kChartHeight - 44;
constexpr int64_t kMaxPoints = 500;  // For each line.
constexpr std::string_view kTrainColor = "#1f6fb2";
constexpr std::string_view kHeldOutColor = "#d9600b";

struct CurvePoint {
  double step;
  double value;
};

struct CurveLine {
  void Add(int64_t step, double value) {
    if (std::abs(value) <= FLT_MAX) points.push_back({static_cast<double>(step), value});
  }

  std::string name;
  std::string_view color;
  std::vector<CurvePoint> points;
};

struct Chart {
  std::string title;
  std::vector<CurveLine> lines;
};

// Downsamples to at most kMaxPoints by averaging neighbouring points.
std::vector<CurvePoint> Downsampled(const std::vector<CurvePoint>& points) {
  const int64_t run = DivideRoundingUp(std::ssize(points), kMaxPoints);
  std::vector<CurvePoint> means;
  for (int64_t i = 0; i < std::ssize(points); ++i) {
    if (i % run == 0) means.push_back({});
    means.back().step = points[i].step;
    means.back().value += (points[i].value - means.back().value) / static_cast<double>(i % run + 1);
  }
  return means;
}

std::vector<Chart> ChartsOf(const RunHistory& history) {
  std::vector<Chart> charts = {{"loss", {{"train", kTrainColor}}}};
  for (const RunRecord& record : history) {
    if (!record.ends_pass) charts[0].lines[0].Add(record.step, record.train_loss);
    if (!record.evaluation) continue;
    const CurveLine held_out{record.evaluation->data, kHeldOutColor};
    charts[0].lines.resize(2, held_out);
    charts[0].lines[1].Add(record.step, record.evaluation->loss);
    for (const auto& [name, value] : record.evaluation->metrics) {
      auto chart = std::ranges::find(charts, name, &Chart::title);
      if (chart == charts.end()) chart = charts.insert(chart, {name, {held_out}});
      chart->lines[0].Add(record.step, value);
    }
  }
  return charts;
}

ChartAxis ValueAxis(const Chart& chart) {
  double least = INFINITY;
  double most = -INFINITY;
  for (const CurveLine& line : chart.lines) {
    for (const CurvePoint& point : line.points) {
      least = std::min(least, point.value);
      most = std::max(most, point.value);
    }
  }
  if (least > most) return {0, 1, false, 0};
  const bool is_logarithmic = least > 0 && most > 100 * least;
  return {least, most, is_logarithmic, is_logarithmic || (least == 0 && most == 0) ? 1 : FLT_MIN};
}

std::string DrawChart(const Chart& chart, const ChartAxis& steps) {
  const ChartAxis values = ValueAxis(chart);
  const auto x_of = [&](double step) {
    return std::lerp(kPlotLeft, kPlotRight, steps.Place(step));
  };
  const auto y_of = [&](double value) {
    return std::lerp(kPlotBottom, kPlotTop, values.Place(value));
  };
  std::string svg = SvgText(kPlotLeft, 24, R"(font-size="14" font-weight="bold")", chart.title);
  for (int tick = 0; tick <= values.ticks(); ++tick) {
    const double y = y_of(values.ValueAt(tick));
    svg += fmt::format("<path d=\"M{} {:.1f}H{}\" stroke=\"#ddd\"/>\n", kPlotLeft, y, kPlotRight);
    svg += SvgText(kPlotLeft - 8, y + 4, R"(text-anchor="end")",
                   fmt::format("{:.5g}", values.ValueAt(tick)));
  }
  for (int tick = 0; tick <= steps.ticks(); ++tick) {
    svg += SvgText(x_of(steps.ValueAt(tick)), kPlotBottom + 18, R"(text-anchor="middle")",
                   fmt::format("{:.0f}", steps.ValueAt(tick)));
  }
  svg += SvgText((kPlotLeft + kPlotRight) / 2, kPlotBottom + 36, R"(text-anchor="middle")", "step");

  constexpr size_t kMaxDots = 50;
  double legend_x = kPlotRight;
  for (const CurveLine& line : std::views::reverse(chart.lines)) {
    if (line.points.empty()) continue;
    const std::string legend = fmt::format("{} {:.4g}", line.name, line.points.back().value);
    svg += SvgText(legend_x, 24, fmt::format(R"(text-anchor="end" fill="{}")", line.color), legend);
    legend_x -= 7 * static_cast<double>(legend.size() + 1);
    std::string corners;
    for (const CurvePoint& point : Downsampled(line.points)) {
      corners += fmt::format("{:.1f},{:.1f} ", x_of(point.step), y_of(point.value));
      if (line.points.size() > kMaxDots) continue;
      svg += fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"2.5\" fill=\"{}\"/>\n",
                         x_of(point.step), y_of(point.value), line.color);
    }
    svg +=
        fmt::format("<polyline points=\"{}\" fill=\"none\" stroke=\"{}\" stroke-width=\"1.5\"/>\n",
                    Trim(corners), line.color);
  }
  return svg;
}

}  // namespace

std::string LearningCurveSvg(const RunHistory& history) {
  const std::vector<Chart> charts = ChartsOf(history);
  const ChartAxis steps(0, history.empty() ? 1 : static_cast<double>(history.back().step), false,
                        1);
  const int64_t columns = charts.size() == 4 ? 2 : std::min<int64_t>(std::ssize(charts), 3);
  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
      R"(font-family="sans-serif" font-size="12" fill="#333">)"
      "\n<rect width=\"{0}\" height=\"{1}\" fill=\"white\"/>\n",
      columns * kChartWidth, DivideRoundingUp(std::ssize(charts), columns) * kChartHeight);
  for (int64_t i = 0; i < std::ssize(charts); ++i) {
    svg += fmt::format("<g transform=\"translate({} {})\">\n{}</g>\n", i % columns * kChartWidth,
                       i / columns * kChartHeight, DrawChart(charts[i], steps));
  }
  return svg + "</svg>\n";
}

}  // namespace paddle_lite
