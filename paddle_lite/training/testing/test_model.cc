#include "paddle_lite/training/testing/test_model.h"

#include <algorithm>
#include <cmath>

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/data/encoders/window_encoder.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/tasks/task.h"
#include "paddle_lite/training/testing/importance.h"

namespace paddle_lite {
namespace {

constexpr size_t kMaxWorstRows = 10;

DataFiles ChooseTestFiles(const ModelState& model, const schema::Data& data) {
  DataFiles files = model.Files(data, "test_data");
  if (files.empty()) files = ChooseFiles(model.graph.config(), DataUse::kTest, "", model.options);
  Require(!files.empty(),
          "expected data to test on: give --test_data, or a --config that has `test_data {{ path: "
          "\"...\" }}`");
  return files;
}

}  // namespace

Evaluation TestModel(const SharedModel& model, const schema::TestRequest& request) {
  const ExecutionContext context(model);
  Evaluator evaluator(context.network());
  evaluator.Exclude(model->Files(request.exclude(), "exclude"));
  return evaluator.Test(ChooseTestFiles(*model, request.test_data()), request.batch_size());
}

Report ReportOnTest(const SharedModel& model, const schema::TestRequest& request) {
  const ExecutionContext context(model);
  const Graph& graph = model->graph;
  Evaluator evaluator(context.network());
  const DataFiles files = ChooseTestFiles(*model, request.test_data());
  evaluator.Exclude(model->Files(request.exclude(), "exclude"));
  const int loss = graph.losses()[0];
  const bool has_windows = ReadsWindows(graph, evaluator.plan());
  const std::vector<ColumnRef> keys = has_windows && AreRows(graph.config(), files)
                                          ? SeriesKeyColumns(files.options.config)
                                          : std::vector<ColumnRef>();
  const auto scorecard = TaskOfFirstLoss(graph).MakeScorecard(graph, graph.node(loss));
  if (!scorecard) return Report(evaluator.Test(files, request.batch_size()));

  TestColumns columns(graph, evaluator.plan());
  KeptFields kept;
  kept.has_place = AreRows(graph.config(), files);
  // The columns of a window cannot be shuffled among rows.
  const bool keeps_inputs = kept.has_place && !has_windows && !files.AreImages();
  kept.columns = keeps_inputs ? columns.columns() : keys;
  std::vector<OrderedJson> worst;
  double least_listed = 0;  // The error that a row has to exceed to be among them.
  int64_t samples = 0;
  const auto observe = [&](const Executor& executor, const Batch& batch) {
    std::vector<float> scores = context.backend().Download(executor.Scores(loss));
    const size_t width = scores.size() / batch.samples;
    for (int64_t i = 0; i < batch.samples; ++i, ++samples) {
      if (keeps_inputs) columns.Add(batch.kept[i]);
      const double error = scorecard->Add(std::span(scores).subspan(i * width, width), batch, i);
      if (!(error > least_listed)) continue;
      std::vector<std::pair<std::string, std::string>> inputs;
      if (keeps_inputs) inputs = columns.InputsOf(batch.kept[i]);
      for (size_t key = 0; key < keys.size(); ++key) {
        const std::string_view text = WithoutJsonMark(batch.kept[i][key]);
        if (!text.empty()) inputs.emplace_back(keys[key].name, text);
      }
      const std::string place =
          kept.has_place ? batch.kept[i].back() : fmt::format("sample {}", samples);
      const auto [actual, predicted] = scorecard->Describe();
      const auto error_of = [](const OrderedJson& row) { return row.at("error").get<double>(); };
      worst.insert(std::ranges::upper_bound(worst, error, std::greater(), error_of),
                   OrderedJson{{"place", place},
                               {"actual", actual},
                               {"predicted", predicted},
                               {"error", error},
                               {"_inputs", inputs}});
      if (worst.size() > kMaxWorstRows) worst.pop_back();
      if (worst.size() == kMaxWorstRows) least_listed = error_of(worst.back());
    }
  };
  Report report(evaluator.Test(files, request.batch_size(), kept, observe));
  scorecard->Finish(report);
  columns.MeasureImportance(evaluator, files.options.config, report);
  report.AddTable({"worst_rows",
                   "Worst rows",
                   "These often have a wrong target or a wrong input.",
                   {{"place", "worst row", "row"},
                    {"actual", "actual", "actual"},
                    {"predicted", "predicted", "predicted"},
                    {"_inputs", "", "inputs"}}},
                  worst);
  return report;
}

}  // namespace paddle_lite
