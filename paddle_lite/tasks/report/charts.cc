#include "paddle_lite/tasks/report/charts.h"
#include <fmt/format.h>
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <iterator>
#include "paddle_lite/io/svg.h"

namespace paddle_lite {

std::string ToSvg(DotChart chart) {
  std::vector<ChartDot>& dots = chart.dots;
  const std::optional<double>& level = chart.level;
  constexpr double kLeft = 84;
  constexpr double kRight = 464;
  constexpr double kTop = 12;
  constexpr double kBottom = 392;
  std::erase_if(
      dots, [](const ChartDot& dot) { return !(std::abs(dot.x) + std::abs(dot.y) <= FLT_MAX); });
  if (dots.empty()) return "";
  double least = chart.has_shares ? 0 : DBL_MAX;
  double most = chart.has_shares ? 1 : -DBL_MAX;
  for (const ChartDot& dot : dots) {
    least = std::min({least, dot.x, dot.y});
    most = std::max({most, dot.x, dot.y});
  }
  const ChartAxis axis(least, most, /*is_logarithmic=*/false, FLT_MIN);
  const auto x_of = [&](double value) { return std::lerp(kLeft, kRight, axis.Place(value)); };
  const auto y_of = [&](double value) { return std::lerp(kBottom, kTop, axis.Place(value)); };
  std::string svg = R"(<svg width="500" height="440" viewBox="0 0 500 440" role="img">)";
  for (int tick = 0; tick <= axis.ticks(); ++tick) {
    const double value = axis.ValueAt(tick);
    const std::string label = fmt::format("{:.7g}", value);
    svg += fmt::format(R"(<path d="M{} {:.1f}H{}M{:.1f} {}V{}" stroke="#e4e4e4"/>)", kLeft,
                       y_of(value), kRight, x_of(value), kTop, kBottom);
    svg += SvgText(kLeft - 8, y_of(value) + 4, R"(text-anchor="end")", label);
    svg += SvgText(x_of(value), kBottom + 18, R"(text-anchor="middle")", label);
  }
  svg += fmt::format(R"(<path d="M{} {}L{} {}" stroke="#d9600b" stroke-dasharray="5 4"/>)", kLeft,
                     level ? y_of(*level) : kBottom, kRight, level ? y_of(*level) : kTop);
  if (level) {
    svg += R"(<polyline fill="none" stroke="#1f6fb2" stroke-width="2" points=")";
    for (const ChartDot& dot : dots) svg += fmt::format("{:.1f},{:.1f} ", x_of(dot.x), y_of(dot.y));
    svg += R"("/>)";
  }
  svg += SvgText((kLeft + kRight) / 2, kBottom + 40, R"(text-anchor="middle")", chart.x_title);
  svg += SvgText(-(kTop + kBottom) / 2, 14, R"svg(text-anchor="middle" transform="rotate(-90)")svg",
                 chart.y_title);
  svg += R"(<g fill="#1f6fb2" fill-opacity="0.5">)";
  for (const ChartDot& dot : dots) {
    svg += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{:.1f}"/>)", x_of(dot.x), y_of(dot.y),
                       dot.radius);
  }
  return svg + "</g></svg>\n";
}

std::string ToSvg(const StepChart& chart) {
  constexpr double kLeft = 84;
  constexpr double kRight = 836;
  constexpr double kTop = 28;
  constexpr double kBottom = 232;
  const size_t steps = chart.lines.at(0).values.size();
  std::vector<double> all = chart.axis_holds;
  std::ranges::copy(chart.lows, std::back_inserter(all));
  std::ranges::copy(chart.highs, std::back_inserter(all));
  for (const StepChart::Line& line : chart.lines)
    std::ranges::copy(line.values, std::back_inserter(all));
  if (steps == 0 ||
      !std::ranges::all_of(all, [](double value) { return std::abs(value) <= FLT_MAX; }))
    return "";
  const ChartAxis axis(std::ranges::min(all), std::ranges::max(all), /*is_logarithmic=*/false,
                       FLT_MIN);
  // Step i lies in the middle between edges i and i + 1.
  const auto x_of = [&](double edge) {
    return std::lerp(kLeft, kRight, edge / static_cast<double>(steps));
  };
  const auto y_of = [&](double value) { return std::lerp(kBottom, kTop, axis.Place(value)); };
  const auto path_of = [&](const std::vector<double>& values, bool is_reversed) {
    std::string path;
    for (size_t i = 0; i < steps; ++i) {
      const size_t step = is_reversed ? steps - 1 - i : i;
      path +=
          fmt::format("{:.1f} {:.1f} ", x_of(static_cast<double>(step) + 0.5), y_of(values[step]));
    }
    return path;
  };

  std::string svg = R"(<svg width="900" height="280" viewBox="0 0 900 280" role="img">)";
  svg += SvgText(kLeft, 16, R"(font-weight="bold")", fmt::format("{:.60}", chart.title));
  for (int tick = 0; tick <= axis.ticks(); ++tick) {
    const double value = axis.ValueAt(tick);
    svg += fmt::format(R"(<path d="M{} {:.1f}H{}" stroke="#e4e4e4"/>)", kLeft, y_of(value), kRight);
    svg +=
        SvgText(kLeft - 8, y_of(value) + 4, R"(text-anchor="end")", fmt::format("{:.7g}", value));
  }
  const auto add_tick = [&](double edge, std::string_view label) {
    svg += fmt::format(R"(<path d="M{:.1f} {}V{}" stroke="#e4e4e4"/>)", x_of(edge), kTop, kBottom);
    svg += SvgText(x_of(edge), kBottom + 18, R"(text-anchor="middle")", label);
  };
  const size_t labels = chart.labels.size();
  for (size_t i = 0; i < labels; i += 1 + (labels - 1) / 5) {
    const size_t first_step = i * (steps / labels);
    add_tick(static_cast<double>(first_step), chart.labels[i]);
  }
  if (labels == 0) {
    for (size_t step = 0; step < steps; step += 1 + (steps - 1) / 24)
      add_tick(static_cast<double>(step) + 0.5, std::to_string(step + 1));
    svg += SvgText((kLeft + kRight) / 2, kBottom + 38, R"(text-anchor="middle")", "steps ahead");
  }
  if (!chart.lows.empty()) {
    svg += fmt::format(R"(<path class="band" d="M{}{}Z" fill="{}" fill-opacity="0.2"/>)",
                       path_of(chart.lows, /*is_reversed=*/false),
                       path_of(chart.highs, /*is_reversed=*/true), StepChart::kBlue);
  }
  for (int index = 0; const auto& [name, color, values] : chart.lines) {
    // A line of one step is drawn as a dot.
    svg += fmt::format(
        R"(<path d="M{}h0" fill="none" stroke="{}" stroke-width="{}" stroke-linecap="round"/>)",
        path_of(values, /*is_reversed=*/false), color, steps == 1 ? 8 : 1.5);
    svg += SvgText(kRight - 100 * index++, 16, fmt::format(R"(text-anchor="end" fill="{}")", color),
                   name);
  }
  return svg + "</svg>\n";
}

}  // namespace paddle_lite
