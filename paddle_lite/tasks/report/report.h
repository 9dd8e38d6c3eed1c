#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/json.h"
#include "paddle_lite/network/executor.h"
#include "paddle_lite/tasks/report/verdict.h"
#include "paddle_lite/types/training.h"

namespace paddle_lite {

// The loss, the number of samples and the metrics, as the members of one object.
OrderedJson ToJson(const Evaluation& evaluation);
// As ToText, followed by the number of samples.
std::string ToTextWithSamples(const Evaluation& evaluation);

// How a list of JSON objects is shown as a table. On the page, a row's "_bar", from 0 to 1, is
// drawn as a bar. A cell that is a list has pairs of a name and a text, or else of a name and a
// list of TextChanges.
struct ReportTable {
  struct Column {
    std::string member;
    // Its titles. Where it has none, it is left out.
    std::string in_terminal = {};
    std::string on_page = {};
    int decimals = 4;
    bool stacks_pairs = false;  // Whether the page gives each pair of a list its own line.
  };

  std::string name = {};  // In the JSON.
  std::string title;
  std::string explanation;
  std::vector<Column> columns;
  size_t rows_in_terminal = 5;
  // If there are more rows than that, the terminal and the JSON have them by this member, rising.
  std::string worst_by = {};
};

// The words of `text`, marked where they differ from `expected`, for a cell of a table.
OrderedJson TextChanges(std::string_view expected, std::string_view text);

// What `test` and `train` say about a model. Each part is added once, and goes into the JSON
// answer, the terminal's text and the HTML page alike. A part, or a member of its rows, whose name
// starts with '_' is a detail, which the JSON answer leaves out.
class Report {
 public:
  // Some tests, such as that of a search, have metrics but no loss.
  explicit Report(Evaluation evaluation, bool has_loss = true);

  // A trivial guess, in words, and its metrics.
  void SetBaseline(const std::string& guess, std::vector<std::pair<std::string, double>> metrics);
  // It ends the terminal's summary, and starts the page. Its trivial guess becomes the baseline,
  // unless there is one.
  void SetVerdict(const Verdict& verdict, const Judgement& judgement);
  // For a run that has no samples to judge it on.
  void SetNoVerdict(const std::string& reason) { verdict_text_ = "no verdict: " + reason + '\n'; }
  // Puts another model's scores beside these, as `member` in the JSON and `title` elsewhere.
  void SetRival(const std::string& member, const std::string& title, const Report& rival);
  // A member of the JSON, and the `lines` that the terminal shows for it. Null adds nothing.
  void Add(const std::string& name, OrderedJson value, const std::string& lines = "");
  // A number, which the page has among the scores.
  void AddScore(const std::string& name, const std::string& label, double value);
  // With no rows, it adds nothing.
  void AddTable(const ReportTable& table, OrderedJson rows);
  // A section of the page alone. `svg` comes from charts.h.
  void AddCharts(std::string_view title, std::string_view explanation, const std::string& svg);

  const Evaluation& evaluation() const { return evaluation_; }
  const OrderedJson& json_with_details() const { return json_; }
  const std::string& verdict_text() const { return verdict_text_; }
  OrderedJson Json() const;
  std::string Text() const { return summary_ + verdict_text_ + tables_; }
  // It needs no other file, and has no scripts.
  std::string Page(std::string_view title) const;

 private:
  Evaluation evaluation_;
  bool has_loss_;
  std::string guess_;
  std::vector<std::pair<std::string, double>> baseline_;
  std::vector<std::pair<std::string, double>> scores_;  // By their labels.
  OrderedJson score_members_ = OrderedJson::object();   // Those of AddScore, by their names.
  std::string rival_title_;
  std::vector<std::pair<std::string, double>> rival_scores_;
  OrderedJson json_ = OrderedJson::object();  // What the answer has besides the evaluation.
  std::string summary_;                       // These three are for the terminal.
  std::string verdict_text_;
  std::string tables_;
  std::string verdict_section_;  // These two are for the page.
  std::string sections_;
};

// Adds up a task's part of a test report, one sample at a time.
class Scorecard {
 public:
  struct Outcome {
    std::string actual;
    std::string predicted;
  };

  virtual ~Scorecard() = default;

  // It is called after the forward pass on each batch, before its samples are added.
  virtual void StartBatch(const Executor& /*executor*/, const Batch& /*batch*/) {}
  // `scores` are the sample's logits or estimates, which this may reorder. Returns the sample's
  // error, by which the worst rows are chosen; those with 0 are never listed.
  virtual double Add(std::span<float> scores, const Batch& batch, int64_t sample) = 0;
  // Of the sample that was added last.
  virtual Outcome Describe() const = 0;
  virtual void Finish(Report& report) = 0;
};

}  // namespace paddle_lite
