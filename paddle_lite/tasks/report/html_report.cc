// WriteHtmlReport. Every text of the user's goes through XmlText, and none into an attribute.

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "paddle_lite/api/report.h"
#include "paddle_lite/io/atomic_file.h"
#include "paddle_lite/io/svg.h"
#include "paddle_lite/tasks/forecast/forecast_charts.h"

namespace paddle_lite {
namespace {

constexpr std::string_view kHead = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #222; max-width: 64em; margin: 2em auto; padding: 0 1em; }
h1 { font-size: 1.4em; overflow-wrap: anywhere; }
h2 { font-size: 1.1em; margin: 1.8em 0 0.2em; }
p, small { color: #666; margin: 0 0 0.6em; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.25em 1.2em 0.25em 0; border-bottom: 1px solid #e4e4e4; text-align: left; vertical-align: top; unicode-bidi: isolate; }
td { overflow-wrap: break-word; max-width: 34em; }
.number { text-align: right; }
.bar { display: inline-block; height: 0.8em; background: #1f6fb2; }
svg { max-width: 100%; font-size: 12px; fill: #333; }
</style>
)";

std::string TextCell(std::string_view text) { return "<td>" + XmlText(text) + "</td>"; }

std::string NumberCell(double value, int digits = 4) {
  return fmt::format("<td class=\"number\">{}</td>",
                     std::isnan(value) ? "–" : fmt::format("{:.{}f}", value, digits));
}

std::string CountCell(int64_t count) { return NumberCell(static_cast<double>(count), 0); }

std::string BarCell(double share) {
  return fmt::format(R"(<td><span class="bar" style="width:{:.1f}em"></span></td>)",
                     share > 0 ? 14 * share : 0);
}

// A title that starts with '#' heads a column of numbers. Each row is its cells.
std::string Table(const std::vector<std::string_view>& titles,
                  const std::vector<std::string>& rows) {
  std::string html = "<table>\n<tr>";
  for (const std::string_view title : titles) {
    html += title.starts_with('#') ? fmt::format("<th class=\"number\">{}</th>", title.substr(1))
                                   : fmt::format("<th>{}</th>", title);
  }
  for (const std::string& row : rows) html += "</tr>\n<tr>" + row;
  return html + "</tr>\n</table>\n";
}

template <typename Item, typename MakeRow>
std::vector<std::string> RowsOf(const std::vector<Item>& items, const MakeRow& make_row) {
  std::vector<std::string> rows(items.size());
  std::ranges::transform(items, rows.begin(), make_row);
  return rows;
}

std::string Section(std::string_view title, std::string_view explanation,
                    const std::string& content) {
  return fmt::format("<h2>{}</h2>\n<p>{}</p>\n{}", title, XmlText(explanation), content);
}

struct Dot {
  double x;
  double y;
  double radius;
};

// A square chart of dots. Its dashed line is the diagonal, where a perfect model's dots would lie.
// With a `level`, it is a horizontal line instead, and the dots are joined into a curve.
std::string SquareChart(std::vector<Dot> dots, std::string_view x_title, std::string_view y_title,
                        double least = DBL_MAX, double most = -DBL_MAX,
                        std::optional<double> level = {}) {
  constexpr double kLeft = 84;
  constexpr double kRight = 464;
  constexpr double kTop = 12;
  constexpr double kBottom = 392;
  std::erase_if(dots,
                [](const Dot& dot) { return !(std::abs(dot.x) + std::abs(dot.y) <= FLT_MAX); });
  if (dots.empty()) return "";
  for (const Dot& dot : dots) {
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
    for (const Dot& dot : dots) svg += fmt::format("{:.1f},{:.1f} ", x_of(dot.x), y_of(dot.y));
    svg += R"("/>)";
  }
  svg += SvgText((kLeft + kRight) / 2, kBottom + 40, R"(text-anchor="middle")", x_title);
  svg += SvgText(-(kTop + kBottom) / 2, 14, R"svg(text-anchor="middle" transform="rotate(-90)")svg",
                 y_title);
  svg += R"(<g fill="#1f6fb2" fill-opacity="0.5">)";
  for (const Dot& dot : dots) {
    svg += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{:.1f}"/>)", x_of(dot.x), y_of(dot.y),
                       dot.radius);
  }
  return svg + "</g></svg>\n";
}

std::string Scores(const TestReport& report) {
  auto scores = report.evaluation.metrics;
  if (report.r2) scores.emplace_back("R²", *report.r2);
  if (report.calibration_error) scores.emplace_back("calibration error", *report.calibration_error);
  scores.emplace_back("loss", report.evaluation.loss);
  const auto row_of = [&](const std::pair<std::string, double>& score) {
    const auto trivial = std::ranges::find(report.baseline_metrics, score.first,
                                           &std::pair<std::string, double>::first);
    return TextCell(score.first) + NumberCell(score.second) +
           NumberCell(trivial == report.baseline_metrics.end() ? NAN : trivial->second);
  };
  return Section(
      "Scores",
      fmt::format("On {} samples.{}", report.evaluation.samples,
                  report.baseline.empty() ? "" : " The trivial guess is " + report.baseline + '.'),
      Table({"", "#model", "#trivial guess"}, RowsOf(scores, row_of)));
}

std::string Classes(const TestReport& report) {
  if (report.classes.empty()) return "";
  const auto class_row = [](const TestReport::ClassScore& each) {
    return TextCell(each.name) + CountCell(each.samples) + NumberCell(each.precision, 3) +
           NumberCell(each.recall, 3) + NumberCell(each.f1, 3) + BarCell(each.f1);
  };
  std::string html = Section("Classes",
                             "Precision is the share of a class's predictions that are right, and "
                             "recall the share of its samples that are found.",
                             Table({"class", "#samples", "#precision", "#recall", "#F1", ""},
                                   RowsOf(report.classes, class_row)));
  if (report.confusions.empty()) return html;
  const auto confusion_row = [&](const TestReport::Confusion& each) {
    return TextCell(each.actual) + TextCell(each.predicted) + CountCell(each.count) +
           BarCell(static_cast<double>(each.count) /
                   static_cast<double>(report.confusions[0].count));
  };
  return html + Section("Confusions", "The commonest mistakes.",
                        Table({"actual", "predicted", "#samples", ""},
                              RowsOf(report.confusions, confusion_row)));
}

std::string PrecisionRecallChart(const TestReport& report) {
  if (!report.precision_recall) return "";
  const TestReport::PrecisionRecall& curve = *report.precision_recall;
  std::vector<Dot> dots;
  dots.reserve(curve.points.size());
  for (const TestReport::CurvePoint& point : curve.points)
    dots.push_back({point.recall, point.precision, 2});
  const std::string decision =
      report.threshold ? fmt::format(
                             " The model answers with this class above a probability of "
                             "{:.3g}.",
                             *report.threshold)
                       : "";
  return Section("Precision and recall",
                 fmt::format("Of \"{}\", as the threshold falls. The average precision is {:.3f}, "
                             "and the dashed line is what guessing gives.{}",
                             curve.name, curve.average_precision, decision),
                 SquareChart(dots, "recall", "precision", 0, 1, curve.share));
}

std::string Calibration(const TestReport& report) {
  if (report.calibration.empty()) return "";
  std::vector<Dot> dots;
  dots.reserve(report.calibration.size());
  for (const auto& [samples, predicted, actual] : report.calibration) {
    const double share =
        static_cast<double>(samples) / static_cast<double>(report.evaluation.samples);
    dots.push_back({predicted, actual, 3 + 9 * std::sqrt(share)});
  }
  return Section(
      "Calibration",
      fmt::format(
          "How often the probability of {} comes true. A larger dot stands for more samples.",
          report.calibrated_class.empty() ? "the predicted class"
                                          : '"' + report.calibrated_class + '"'),
      SquareChart(dots, "predicted probability", "share that came true", 0, 1));
}

std::string Estimates(const TestReport& report) {
  if (report.points.empty()) return "";
  std::vector<Dot> dots;
  dots.reserve(report.points.size());
  for (const auto& [actual, predicted] : report.points) dots.push_back({predicted, actual, 2});
  return Section("Estimates", fmt::format("A sample of {} targets.", dots.size()),
                 SquareChart(dots, "predicted", "actual"));
}

std::string Forecasts(const TestReport& report) {
  if (report.horizon.empty()) return "";
  std::string charts;
  for (const TestReport::ForecastPlot& plot : report.forecast_plots)
    charts += ChartOfForecasts(plot);
  return Section("Forecasts",
                 fmt::format("The latest forecasts of {} steps, one after the other. The band lies "
                             "between the outer quantiles.",
                             report.horizon.size()),
                 charts) +
         Section("Error by horizon", "Over the forecasts from every row.",
                 ChartOfErrorByHorizon(report.horizon) + ChartOfCoverageByHorizon(report.horizon));
}

std::string Importance(const TestReport& report) {
  if (report.importance.empty()) return "";
  const auto row_of = [&](const std::pair<std::string, double>& each) {
    return TextCell(each.first) + NumberCell(each.second) +
           BarCell(each.second > 0 ? each.second / report.importance[0].second : 0);
  };
  return Section("Importance of columns",
                 fmt::format("How much the {} rises when a column is shuffled among the rows. "
                             "Columns that say the same share their importance.",
                             report.importance_metric),
                 Table({"column", "#rise", ""}, RowsOf(report.importance, row_of)));
}

std::string WorstRows(const TestReport& report) {
  if (report.worst_rows.empty()) return "";
  const auto row_of = [](const TestReport::WorstRow& row) {
    std::string inputs;
    for (const auto& [column, value] : row.fields)
      inputs +=
          fmt::format("<small>{}</small>&nbsp;<bdi>{}</bdi> ", XmlText(column), XmlText(value));
    return TextCell(row.place) + TextCell(row.actual) + TextCell(row.predicted) + "<td>" + inputs +
           "</td>";
  };
  return Section(
      "Worst rows", "These often have a wrong target or a wrong input.",
      Table({"row", "actual", "predicted", "inputs"}, RowsOf(report.worst_rows, row_of)));
}

}  // namespace

void WriteHtmlReport(const TestReport& report, const std::string& title,
                     const std::filesystem::path& path) {
  AtomicFile file(path);
  file.Append(fmt::format("{0}<title>{1}</title>\n<h1>{1}</h1>\n", kHead, XmlText(title)));
  for (const auto section : {Scores, Classes, PrecisionRecallChart, Calibration, Estimates,
                             Forecasts, Importance, WorstRows})
    file.Append(section(report));
  file.Append("</html>\n");
  file.Commit();
}

}  // namespace paddle_lite
