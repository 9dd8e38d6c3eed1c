#include <algorithm>
#include <cmath>
#include "base/escape.h"
#include "base/text_table.h"
#include "paddle_lite/paddle_lite.h"
#include "paddle_lite/tasks/command.h"
#include "paddle_lite/tasks/evaluation.h"
#include "proto/requests/train.pb.h"

namespace paddle_lite {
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
void AddTable(TableRows rows, size_t most, const std::vector<size_t>& numbers,
              CommandResult& result) {
  if (rows.size() == 1) return;
  const size_t left_out = rows.size() - 1 - std::min(rows.size() - 1, most);
  rows.resize(rows.size() - left_out);
  result.text += '\n' + FormatTable(std::move(rows), numbers);
  if (left_out > 0) result.text += fmt::format("and {} more\n", left_out);
}

void AddSummary(const TestReport& report, CommandResult& result) {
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

void AddPrecisionRecall(const TestReport& report, CommandResult& result) {
  if (report.threshold) {
    result.json["threshold"] = *report.threshold;
    result.text += fmt::format("decision threshold {:.4f}\n", *report.threshold);
  }
  if (!report.precision_recall) return;
  OrderedJson& curve = result.json["precision_recall"];
  curve["class"] = report.precision_recall->name;
  curve["average_precision"] = report.precision_recall->average_precision;
  for (const auto& [threshold, precision, recall] : report.precision_recall->points)
    curve["points"].push_back(
        {{"threshold", threshold}, {"precision", precision}, {"recall", recall}});
}

void AddClasses(TestReport report, CommandResult& result) {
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

void AddHorizon(const TestReport& report, CommandResult& result) {
  for (const auto& [mae, baseline_mae, coverage] : report.horizon)
    result.json["horizon"].push_back(
        {{"mae", mae}, {"baseline_mae", baseline_mae}, {"coverage", coverage}});
}

void AddColumnsAndRows(const TestReport& report, CommandResult& result) {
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

CommandResult RunTest(const schema::TestRequest& request, RequestContext& context) {
  const std::filesystem::path page = request.report();
  Require(page.empty() || page.extension() == ".html" || page.extension() == ".htm",
          "{}: expected a --report that ends in .html", request.report());
  const TestReport report = MakeTestReport(Model(context.GetModel()), request.test_data().files(),
                                           request.batch_size(), request.exclude().files());
  if (!page.empty())
    WriteHtmlReport(
        report,
        request.source().model() +
            (request.test_data().files().empty() ? "" : " on " + request.test_data().files()),
        page);
  CommandResult result{
      ToJson(report.evaluation),
      fmt::format("{}  samples {}\n", ToText(report.evaluation), report.evaluation.samples)};
  AddSummary(report, result);
  AddPrecisionRecall(report, result);
  AddClasses(report, result);
  AddHorizon(report, result);
  AddColumnsAndRows(report, result);
  return result;
}

REGISTER_COMMAND(test, RunTest);

}  // namespace

}  // namespace paddle_lite
