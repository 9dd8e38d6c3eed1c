#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/check.h"
#include "tools/trainer/command.h"

DEFINE_string(report, "", "An .html file to draw the results in.");

namespace paddle_lite::trainer {
namespace {

using TableRows = std::vector<std::vector<std::string>>;

// JSON and the HTML report have all that this leaves out.
constexpr size_t kMaxRowsShown = 5;
constexpr size_t kMaxClassesShown = 12;
constexpr size_t kMaxColumnsShown = 10;

std::string FormatShare(double share) {
  return std::isnan(share) ? "-" : fmt::format("{:.3f}", share);
}

// The first row is the header.
void AddTable(TableRows rows, size_t most, const std::vector<size_t>& numbers, Result& result) {
  if (rows.size() == 1) return;
  const size_t left_out = rows.size() - 1 - std::min(rows.size() - 1, most);
  rows.resize(rows.size() - left_out);
  result.text += '\n' + FormatTable(std::move(rows), numbers);
  if (left_out > 0) result.text += fmt::format("and {} more\n", left_out);
}

void AddSummary(const TestReport& report, Result& result) {
  if (report.baseline.empty()) return;
  result.json["baseline"]["guess"] = report.baseline;
  result.text += "trivial guess, " + EscapeControls(report.baseline) + ':';
  for (const auto& [name, value] : report.baseline_metrics) {
    result.json["baseline"][name] = value;
    result.text += fmt::format("  {} {:.4f}", name, value);
  }
  result.text += '\n';
  if (report.r2) {
    result.json["r2"] = *report.r2;
    result.text += fmt::format("R² {:.4f}\n", *report.r2);
  }
  if (report.calibration_error) {
    result.json["calibration_error"] = *report.calibration_error;
    result.text += fmt::format("calibration error {:.4f}\n", *report.calibration_error);
  }
  for (const auto& [samples, predicted, actual] : report.calibration)
    result.json["calibration"].push_back(
        {{"samples", samples}, {"predicted", predicted}, {"actual", actual}});
}

void AddPrecisionRecall(const TestReport& report, Result& result) {
  if (report.threshold) {
    result.json["threshold"] = *report.threshold;
    result.text += fmt::format("decision threshold {:.4f}\n", *report.threshold);
  }
  if (!report.precision_recall) return;
  Json& curve = result.json["precision_recall"];
  curve["class"] = report.precision_recall->name;
  curve["average_precision"] = report.precision_recall->average_precision;
  for (const auto& [threshold, precision, recall] : report.precision_recall->points)
    curve["points"].push_back(
        {{"threshold", threshold}, {"precision", precision}, {"recall", recall}});
}

void AddClasses(TestReport report, Result& result) {
  const bool are_many = report.classes.size() > kMaxClassesShown;
  if (are_many) std::ranges::stable_sort(report.classes, {}, &TestReport::ClassScore::f1);
  TableRows rows = {
      {are_many ? "class, worst first" : "class", "samples", "precision", "recall", "f1"}};
  for (const auto& [name, samples, precision, recall, f1] : report.classes) {
    result.json["classes"].push_back({{"name", name},
                                      {"samples", samples},
                                      {"precision", precision},
                                      {"recall", recall},
                                      {"f1", f1}});
    rows.push_back({name, std::to_string(samples), FormatShare(precision), FormatShare(recall),
                    FormatShare(f1)});
  }
  AddTable(rows, kMaxClassesShown, {1, 2, 3, 4}, result);
  rows = {{"confused class", "taken for", "samples"}};
  for (const auto& [actual, predicted, count] : report.confusions) {
    result.json["confusions"].push_back(
        {{"actual", actual}, {"predicted", predicted}, {"samples", count}});
    rows.push_back({actual, predicted, std::to_string(count)});
  }
  AddTable(rows, kMaxRowsShown, {2}, result);
}

void AddHorizon(const TestReport& report, Result& result) {
  for (const auto& [mae, baseline_mae, coverage] : report.horizon)
    result.json["horizon"].push_back(
        {{"mae", mae}, {"baseline_mae", baseline_mae}, {"coverage", coverage}});
}

void AddColumnsAndRows(const TestReport& report, Result& result) {
  TableRows rows = {{"shuffled column", "rise in " + report.importance_metric}};
  for (const auto& [column, rise] : report.importance) {
    result.json["importance"].push_back({{"column", column}, {"rise", rise}});
    rows.push_back({column, fmt::format("{:.4f}", rise)});
  }
  AddTable(rows, kMaxColumnsShown, {1}, result);
  rows = {{"worst row", "actual", "predicted"}};
  for (const TestReport::WorstRow& row : report.worst_rows) {
    result.json["worst_rows"].push_back({{"place", row.place},
                                         {"actual", row.actual},
                                         {"predicted", row.predicted},
                                         {"error", row.error}});
    rows.push_back({row.place, row.actual, row.predicted});
  }
  AddTable(rows, kMaxRowsShown, {}, result);
}

Result RunTest(const std::string& /*operand*/) {
  const std::filesystem::path page = FLAGS_report;
  Require(page.empty() || page.extension() == ".html" || page.extension() == ".htm",
          "{}: expected a --report that ends in .html", FLAGS_report);
  const TestReport report =
      MakeTestReport(LoadModelFromFlags(), FLAGS_test_data, FLAGS_batch_size, FLAGS_exclude);
  if (!page.empty())
    WriteHtmlReport(report, FLAGS_model + (FLAGS_test_data.empty() ? "" : " on " + FLAGS_test_data),
                    page);
  Result result{
      ToJson(report.evaluation),
      fmt::format("{}  samples {}\n", ToText(report.evaluation), report.evaluation.samples)};
  AddSummary(report, result);
  AddPrecisionRecall(report, result);
  AddClasses(report, result);
  AddHorizon(report, result);
  AddColumnsAndRows(report, result);
  return result;
}

}  // namespace

Command TestCommand() {
  return {
      .name = "test",
      .summary = "Measures a model's loss and metrics, and shows where it goes wrong.",
      .required_flags = {"model"},
      .optional_flags = {"test_data", "report", "exclude", "config", "batch_size", "data_options"},
      .run = RunTest};
}

}  // namespace paddle_lite::trainer
