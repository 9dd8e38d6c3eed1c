// On the page, every text of the user's goes through XmlText, and none into an attribute.

#include "paddle_lite/tasks/report/report.h"
#include <fmt/format.h>
#include <algorithm>
#include <cctype>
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
.verdict { color: #222; font-size: 1.1em; overflow-wrap: anywhere; }
td:has(dl) { max-width: none; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 0.1em 1em; margin: 0.3em 0; }
dt { color: #666; }
dd { margin: 0; white-space: pre-wrap; overflow-wrap: anywhere; unicode-bidi: isolate; }
del { background: #ffd9d4; }
ins { background: #d3f0d0; text-decoration: none; }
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

std::string HtmlOfText(const OrderedJson& text) {
  if (text.is_string()) return XmlText(text.get<std::string>());
  std::string html;
  for (const OrderedJson& change : text) {
    const std::string words = XmlText(change[1].get<std::string>());
    const char* tag = change[0] == "-" ? "del" : "ins";
    html += change[0] == "=" ? words : fmt::format("<{0}>{1}</{0}>", tag, words);
  }
  return html;
}

std::string HtmlCell(const OrderedJson& cell, const ReportTable::Column& column) {
  if (!cell.is_array()) {
    return fmt::format("<td{}>{}</td>", cell.is_number() ? R"( class="number")" : "",
                       XmlText(FormatCell(cell, column.decimals, "–")));
  }
  std::string html;
  for (const OrderedJson& pair : cell) {
    const std::string name = HtmlOfText(pair[0]);
    html += column.stacks_pairs
                ? fmt::format("<dt>{}</dt><dd>{}</dd>", name, HtmlOfText(pair[1]))
                : fmt::format("<small>{}</small>&nbsp;<bdi>{}</bdi> ", name, HtmlOfText(pair[1]));
  }
  return column.stacks_pairs ? "<td><dl>" + html + "</dl></td>" : "<td>" + html + "</td>";
}

std::string HtmlSection(std::string_view title, std::string_view explanation,
                        const std::string& content) {
  return fmt::format("<h2>{}</h2>\n<p>{}</p>\n{}", XmlText(title), XmlText(explanation), content);
}

std::string HtmlTable(ReportTable table, const OrderedJson& rows) {
  std::erase_if(table.columns, [](const auto& column) { return column.on_page.empty(); });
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
      html += HtmlCell(row.at(column.member), column);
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

std::string TextOfMetrics(const Evaluation& evaluation) {
  std::string text;
  for (const auto& [name, value] : evaluation.metrics)
    text += std::isnan(value) ? fmt::format("  {} undefined", name)
                              : fmt::format("  {} {:.4f}", name, value);
  return text;
}

}  // namespace

OrderedJson ToJson(const Evaluation& evaluation) {
  OrderedJson json = {{"loss", evaluation.loss}, {"samples", evaluation.samples}};
  for (const auto& [name, value] : evaluation.metrics) json[name] = value;
  return json;
}

std::string ToText(const Evaluation& evaluation) {
  return fmt::format("{} loss {:.4f}{}", evaluation.data, evaluation.loss,
                     TextOfMetrics(evaluation));
}

std::string ToTextWithSamples(const Evaluation& evaluation) {
  return fmt::format("{}  samples {}", ToText(evaluation), evaluation.samples);
}

Report::Report(Evaluation evaluation, bool has_loss)
    : evaluation_(std::move(evaluation)),
      has_loss_(has_loss),
      scores_(evaluation_.metrics),
      summary_(has_loss ? ToTextWithSamples(evaluation_) + '\n'
                        : fmt::format("{}{}  samples {}\n", evaluation_.data,
                                      TextOfMetrics(evaluation_), evaluation_.samples)) {}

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

void Report::SetVerdict(const Verdict& verdict, const Judgement& judgement) {
  const SampleScores& trivial = judgement.trivial;
  if (guess_.empty()) {
    guess_ = judgement.guess;
    baseline_ = {{trivial.metric, trivial.Value()}};
    Add("baseline", {{"guess", guess_}, {trivial.metric, trivial.Value()}});
  }
  Add("verdict", verdict.Json());
  verdict_text_ = verdict.Text();
  verdict_section_ = "<h2>Verdict</h2>\n";
  for (std::string line : verdict.lines()) {
    line[0] = static_cast<char>(std::toupper(line[0]));
    verdict_section_ += fmt::format("<p class=\"verdict\">{}.</p>\n", XmlText(line));
  }
}

void Report::SetRival(const std::string& member, const std::string& title, const Report& rival) {
  rival_title_ = title;
  rival_scores_ = rival.scores_;
  rival_scores_.emplace_back("loss", rival.evaluation_.loss);
  OrderedJson json = ToJson(rival.evaluation_);
  json.update(rival.score_members_);
  Evaluation named = rival.evaluation_;
  named.data = title;
  Add(member, std::move(json), ToText(named) + '\n');
}

void Report::Add(const std::string& name, OrderedJson value, const std::string& lines) {
  if (!value.is_null()) json_[name] = std::move(value);
  summary_ += lines;
}

void Report::AddScore(const std::string& name, const std::string& label, double value) {
  Add(name, value, fmt::format("{} {:.4f}\n", label, value));
  scores_.emplace_back(label, value);
  score_members_[name] = value;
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
  if (!has_loss_) json.erase("loss");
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
    const auto value_in = [&](const std::vector<std::pair<std::string, double>>& others) {
      const auto found = std::ranges::find(others, name, &std::pair<std::string, double>::first);
      return found == others.end() ? NAN : found->second;
    };
    rows.push_back({{"name", name},
                    {"model", value},
                    {"rival", value_in(rival_scores_)},
                    {"trivial", value_in(baseline_)}});
  };
  for (const auto& [name, value] : scores_) add_row(name, value);
  if (has_loss_) add_row("loss", evaluation_.loss);
  ReportTable scores{
      .title = "Scores",
      .explanation = fmt::format("On {} samples.{}", evaluation_.samples,
                                 guess_.empty() ? "" : " The trivial guess is " + guess_ + '.'),
      .columns = {
          {"name", "", "metric"}, {"model", "", "model"}, {"trivial", "", "trivial guess"}}};
  if (!rival_title_.empty())
    scores.columns.insert(scores.columns.end() - 1, {"rival", "", rival_title_});
  return fmt::format("{0}<title>{1}</title>\n<h1>{1}</h1>\n{2}{3}{4}</html>\n", kHead,
                     XmlText(title), verdict_section_, HtmlTable(scores, rows), sections_);
}

}  // namespace paddle_lite
