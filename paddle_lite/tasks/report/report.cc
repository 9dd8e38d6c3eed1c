// On the page, every text of the user's goes through XmlText, and none into an attribute.

#include "paddle_lite/tasks/report/report.h"
#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include "base/escape.h"
#include "base/text_table.h"
#include "paddle_lite/io/svg.h"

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

std::string FormatCell(const OrderedJson& cell, int decimals, const char* undefined) {
  if (cell.is_string()) return cell;
  if (cell.is_number_integer()) return cell.dump();
  const double number = cell;
  return std::isnan(number) ? undefined : fmt::format("{:.{}f}", number, decimals);
}

// A list holds pairs of a name and a text.
std::string HtmlCell(const OrderedJson& cell, int decimals) {
  if (!cell.is_array()) {
    return fmt::format("<td{}>{}</td>", cell.is_number() ? R"( class="number")" : "",
                       XmlText(FormatCell(cell, decimals, "–")));
  }
  std::string html = "<td>";
  for (const OrderedJson& pair : cell) {
    html += fmt::format("<small>{}</small>&nbsp;<bdi>{}</bdi> ",
                        XmlText(pair[0].get<std::string>()), XmlText(pair[1].get<std::string>()));
  }
  return html + "</td>";
}

std::string HtmlSection(std::string_view title, std::string_view explanation,
                        const std::string& content) {
  return fmt::format("<h2>{}</h2>\n<p>{}</p>\n{}", XmlText(title), XmlText(explanation), content);
}

std::string HtmlTable(const ReportTable& table, const OrderedJson& rows) {
  std::string html = "<table>\n<tr>";
  for (const ReportTable::Column& column : table.columns) {
    html += fmt::format("<th{}>{}</th>",
                        rows[0].at(column.member).is_number() ? R"( class="number")" : "",
                        XmlText(column.on_page));
  }
  const bool has_bars = rows[0].contains("_bar");
  if (has_bars) html += "<th></th>";
  for (const OrderedJson& row : rows) {
    html += "</tr>\n<tr>";
    for (const ReportTable::Column& column : table.columns)
      html += HtmlCell(row.at(column.member), column.decimals);
    if (!has_bars) continue;
    const double share = row.at("_bar");
    html += fmt::format(R"(<td><span class="bar" style="width:{:.1f}em"></span></td>)",
                        share > 0 ? 14 * share : 0);
  }
  return HtmlSection(table.title, table.explanation, html + "</tr>\n</table>\n");
}

std::string TerminalTable(const ReportTable& table, const OrderedJson& rows, bool is_worst_first) {
  const size_t shown = std::min(rows.size(), table.rows_in_terminal);
  std::vector<std::vector<std::string>> cells(1 + shown);
  std::vector<size_t> numbers;
  for (const ReportTable::Column& column : table.columns) {
    if (column.in_terminal.empty()) continue;
    if (rows[0].at(column.member).is_number()) numbers.push_back(cells[0].size());
    cells[0].push_back(column.in_terminal);
    for (size_t i = 0; i < shown; ++i)
      cells[1 + i].push_back(FormatCell(rows[i].at(column.member), column.decimals, "-"));
  }
  if (is_worst_first) cells[0].at(0) += ", worst first";
  return '\n' + FormatTable(std::move(cells), numbers) +
         (shown < rows.size() ? fmt::format("and {} more\n", rows.size() - shown) : "");
}

OrderedJson WithoutDetails(OrderedJson object) {
  for (auto member = object.begin(); member != object.end();)
    member = member.key().starts_with('_') ? object.erase(member) : std::next(member);
  return object;
}

}  // namespace

OrderedJson ToJson(const Evaluation& evaluation) {
  OrderedJson json = {{"loss", evaluation.loss}, {"samples", evaluation.samples}};
  for (const auto& [name, value] : evaluation.metrics) json[name] = value;
  return json;
}

std::string ToText(const Evaluation& evaluation) {
  std::string text = fmt::format("{} loss {:.4f}", evaluation.data, evaluation.loss);
  for (const auto& [name, value] : evaluation.metrics)
    text += std::isnan(value) ? fmt::format("  {} undefined", name)
                              : fmt::format("  {} {:.4f}", name, value);
  return text;
}

std::string ToTextWithSamples(const Evaluation& evaluation) {
  return fmt::format("{}  samples {}", ToText(evaluation), evaluation.samples);
}

Report::Report(Evaluation evaluation)
    : evaluation_(std::move(evaluation)),
      scores_(evaluation_.metrics),
      summary_(ToTextWithSamples(evaluation_) + '\n') {}

void Report::SetBaseline(const std::string& guess,
                         std::vector<std::pair<std::string, double>> metrics) {
  guess_ = guess;
  baseline_ = std::move(metrics);
  OrderedJson json = {{"guess", guess}};
  std::string line = "trivial guess, " + EscapeControls(guess) + ':';
  for (const auto& [name, value] : baseline_) {
    json[name] = value;
    line += fmt::format("  {} {:.4f}", name, value);
  }
  Add("baseline", std::move(json), line + '\n');
}

void Report::Add(const std::string& name, OrderedJson value, const std::string& lines) {
  if (!value.is_null()) json_[name] = std::move(value);
  summary_ += lines;
}

void Report::AddScore(const std::string& name, const std::string& label, double value) {
  Add(name, value, fmt::format("{} {:.4f}\n", label, value));
  scores_.emplace_back(label, value);
}

void Report::AddTable(const ReportTable& table, OrderedJson rows) {
  if (rows.empty()) return;
  sections_ += HtmlTable(table, rows);
  const bool is_worst_first = !table.worst_by.empty() && rows.size() > table.rows_in_terminal;
  if (is_worst_first) {
    std::ranges::stable_sort(
        rows.get_ref<OrderedJson::array_t&>(), {},
        [&](const OrderedJson& row) { return row.at(table.worst_by).get<double>(); });
  }
  tables_ += TerminalTable(table, rows, is_worst_first);
  Add(table.name, std::move(rows));
}

void Report::AddCharts(std::string_view title, std::string_view explanation,
                       const std::string& svg) {
  sections_ += HtmlSection(title, explanation, svg);
}

OrderedJson Report::Json() const {
  OrderedJson json = ToJson(evaluation_);
  json.update(WithoutDetails(json_));
  for (OrderedJson& part : json) {
    if (!part.is_array()) continue;
    for (OrderedJson& row : part) {
      if (row.is_object()) row = WithoutDetails(std::move(row));
    }
  }
  return json;
}

std::string Report::Page(std::string_view title) const {
  OrderedJson rows;
  const auto add_row = [&](const std::string& name, double value) {
    const auto trivial = std::ranges::find(baseline_, name, &std::pair<std::string, double>::first);
    rows.push_back({{"name", name},
                    {"model", value},
                    {"trivial", trivial == baseline_.end() ? NAN : trivial->second}});
  };
  for (const auto& [name, value] : scores_) add_row(name, value);
  add_row("loss", evaluation_.loss);
  const ReportTable scores{
      .title = "Scores",
      .explanation = fmt::format("On {} samples.{}", evaluation_.samples,
                                 guess_.empty() ? "" : " The trivial guess is " + guess_ + '.'),
      .columns = {{"name", "", ""}, {"model", "", "model"}, {"trivial", "", "trivial guess"}}};
  return fmt::format("{0}<title>{1}</title>\n<h1>{1}</h1>\n{2}{3}</html>\n", kHead, XmlText(title),
                     HtmlTable(scores, rows), sections_);
}

}  // namespace paddle_lite
