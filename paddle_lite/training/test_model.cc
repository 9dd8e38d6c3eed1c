#include "paddle_lite/training/test_model.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "paddle_lite/batching/batch_builder.h"
#include "paddle_lite/batching/row_files.h"
#include "paddle_lite/data/encoders/window_encoder.h"
#include "paddle_lite/tasks/task.h"
#include "paddle_lite/training/evaluator.h"
#include "paddle_lite/training/test_columns.h"

namespace paddle_lite {
namespace {

DataFiles ChooseTestFiles(const ModelState& model, const schema::Data& data) {
  DataFiles files = model.Files(data, "test_data");
  if (files.empty()) files = ChooseFiles(model.graph.config(), DataUse::kTest, "", model.options);
  Require(!files.empty(),
          "expected data to test on: give --test_data, or a --config that has `test_data {{ path: "
          "\"...\" }}`");
  return files;
}

// A published model is tested on the rows of a fine-tune as if it had that one's data layers and
// loss. Any other model stays as it is.
SharedModel FitToFiles(const SharedModel& model, const DataFiles& files,
                       const Graph* tested_beside) {
  const Graph& graph = model->graph;
  if (graph.config().proto().model().source().empty() || files.HasPipe() || files.AreImages() ||
      !AreRows(graph.config(), files))
    return model;
  if (!graph.losses().empty()) {
    std::vector<ColumnRef> columns;
    for (const Node* layer : NeededDataLayers(graph, Plan(graph, {graph.losses()})))
      std::ranges::copy(layer->encoder->columns(), std::back_inserter(columns));
    if (HasColumns(files, columns)) return model;
  }
  for (const Task* task : AllTasks()) {
    if (SharedModel fitted = task->FitToTest({model, files, tested_beside})) return fitted;
  }
  return model;
}

// The samples with the greatest errors.
class WorstRows {
 public:
  bool Takes(double error) const {
    return error > (rows_.size() < kMaxRows ? 0 : ErrorOf(rows_.back()));
  }

  void Add(const std::string& place, const Scorecard::Outcome& outcome, double error,
           const std::vector<std::pair<std::string, std::string>>& inputs) {
    rows_.insert(std::ranges::upper_bound(rows_, error, std::greater(), ErrorOf),
                 OrderedJson{{"place", place},
                             {"actual", outcome.actual},
                             {"predicted", outcome.predicted},
                             {"error", error},
                             {"_inputs", inputs}});
    if (rows_.size() > kMaxRows) rows_.pop_back();
  }

  void AddTo(Report& report) const {
    report.AddTable({"worst_rows",
                     "Worst rows",
                     "These often have a wrong target or a wrong input.",
                     {{"place", "worst row", "row"},
                      {"actual", "actual", "actual"},
                      {"predicted", "predicted", "predicted"},
                      {"_inputs", "", "inputs"}}},
                    rows_);
  }

 private:
  static constexpr size_t kMaxRows = 10;

  static double ErrorOf(const OrderedJson& row) { return row.at("error"); }

  std::vector<OrderedJson> rows_;
};

// One model's pass over the test files.
class ModelTest {
 public:
  ModelTest(const SharedModel& model, DataFiles files, const schema::TestRequest& request,
            const Graph* tested_beside = nullptr)
      : model_(FitToFiles(model, files, tested_beside)),
        files_(std::move(files)),
        request_(request),
        context_(model_),
        evaluator_(context_.network()),
        columns_(graph(), evaluator_.plan()) {
    evaluator_.Exclude(model_->Files(request.exclude(), "exclude"));
  }

  const Graph& graph() const { return model_->graph; }
  const std::optional<Judgement>& judgement() const { return assessment_.judgement; }
  std::span<const std::string> written() const { return metrics_->written(); }

  const Evaluation& Run(const KeptFields& kept = {}, const BatchObserver& observer = {}) {
    assessment_ = evaluator_.Assess(
        evaluator_.Test(files_, request_.batch_size(), kept, observer),
        {.get_model = [this] { return model_; }, .max_length = request_.max_length()});
    metrics_ = evaluator_.last_metrics();
    return assessment_.evaluation;
  }

  // Like Run, but the task's scorecard sees each sample.
  Report RunForReport() {
    const int loss = graph().losses()[0];
    const auto scorecard = TaskOfFirstLoss(graph()).MakeScorecard(graph(), graph().node(loss));
    if (!scorecard) return Report(Run());

    const bool has_windows = ReadsWindows(graph(), evaluator_.plan());
    KeptFields kept{.has_place = AreRows(graph().config(), files_)};
    const std::vector<ColumnRef> keys = has_windows && kept.has_place
                                            ? SeriesKeyColumns(files_.options.config)
                                            : std::vector<ColumnRef>();
    // The columns of a window cannot be shuffled among rows.
    const bool keeps_inputs = kept.has_place && !has_windows && !files_.AreImages();
    kept.columns = keeps_inputs ? columns_.columns() : keys;
    int64_t samples = 0;
    Report report(Run(kept, [&](const Executor& executor, const Batch& batch) {
      scorecard->StartBatch(executor, batch);
      std::vector<float> scores = context_.backend().Download(executor.Scores(loss));
      const size_t width = scores.size() / batch.samples;
      for (int64_t i = 0; i < batch.samples; ++i, ++samples) {
        if (keeps_inputs) columns_.Add(batch.kept[i]);
        const double error = scorecard->Add(std::span(scores).subspan(i * width, width), batch, i);
        if (!worst_.Takes(error)) continue;
        std::vector<std::pair<std::string, std::string>> inputs;
        if (keeps_inputs) inputs = columns_.InputsOf(batch.kept[i]);
        for (size_t key = 0; key < keys.size(); ++key) {
          const std::string_view text = WithoutJsonMark(batch.kept[i][key]);
          if (!text.empty()) inputs.emplace_back(keys[key].name, text);
        }
        worst_.Add(kept.has_place ? batch.kept[i].back() : fmt::format("sample {}", samples),
                   scorecard->Describe(), error, inputs);
      }
    }));
    scorecard->Finish(report);
    return report;
  }

  void AddMetricsParts(Report& report, std::span<const std::string> rivals_texts = {}) const {
    metrics_->AddToReport(report, rivals_texts);
  }

  void AddRowsParts(Report& report) {
    columns_.MeasureImportance(evaluator_, files_.options.config, report);
    worst_.AddTo(report);
  }

 private:
  SharedModel model_;
  DataFiles files_;
  const schema::TestRequest& request_;
  ExecutionContext context_;
  Evaluator evaluator_;
  TestColumns columns_;
  WorstRows worst_;
  Assessment assessment_;
  std::shared_ptr<const Metrics> metrics_;
};

}  // namespace

Evaluation TestModel(const SharedModel& model, const schema::TestRequest& request) {
  return ModelTest(model, ChooseTestFiles(*model, request.test_data()), request).Run();
}

Report ReportOnTest(const SharedModel& model, const schema::TestRequest& request,
                    const SharedModel& baseline) {
  DataFiles files = ChooseTestFiles(*model, request.test_data());
  Require(!baseline || !files.HasPipe(),
          "{}: with a baseline the data is read twice, so it needs a file and not a pipe",
          files.Name());
  ModelTest test(model, files, request);
  std::optional<ModelTest> rival;
  if (baseline) {
    files.notice = NoticeOf(baseline->options);
    AtPlace("baseline", [&] { rival.emplace(baseline, files, request, &test.graph()); });
  }
  Report report = test.RunForReport();
  if (rival) {
    Report theirs = AtPlace("baseline", [&] { return rival->RunForReport(); });
    rival->AddMetricsParts(theirs);
    report.SetRival("baseline_model", "baseline", theirs);
  }
  test.AddMetricsParts(report, rival ? rival->written() : std::span<const std::string>());
  test.AddRowsParts(report);
  if (const std::optional<Judgement>& judgement = test.judgement()) {
    Verdict verdict(*judgement, fmt::format("{} test samples", report.evaluation().samples));
    if (rival && rival->judgement())
      verdict.Compare("baseline_model", "the baseline", rival->judgement()->model);
    report.SetVerdict(verdict, *judgement);
  }
  return report;
}

}  // namespace paddle_lite
