// MakeTestReport, which watches a test's batches.

#include <algorithm>
#include <cmath>

#include "paddle_lite/batching/series_source.h"
#include "paddle_lite/data/encoders/window_encoder.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/tasks/report/scorecard.h"
#include "paddle_lite/training/testing/importance.h"

namespace paddle_lite {
namespace {

constexpr size_t kMaxWorstRows = 10;

// Null for a loss that has no simple target.
std::unique_ptr<Scorecard> ChooseScorecard(const Graph& graph, const Node& loss) {
  const Node& target = graph.node(loss.target());
  if (!target.is_data() || target.type().sequence) return nullptr;
  const LossKind kind = loss.spec.loss;
  if (kind == LossKind::kValues) return MakeNumberScorecard(graph, loss);
  const bool has_classes = kind == LossKind::kClasses || kind == LossKind::kBinary;
  return has_classes && target.type().width() == 1 ? MakeClassScorecard(graph, loss) : nullptr;
}

}  // namespace

TestReport MakeTestReport(const Model& model, const std::string& data, int batch_size,
                          const std::string& exclude) {
  const ExecutionContext context(model.shared_state());
  const Graph& graph = model.state().graph;
  Evaluator evaluator(context.network());
  const DataFiles files = ChooseTestFiles(model, data);
  if (!exclude.empty()) evaluator.Exclude(model.state().Files(exclude));
  const int loss = graph.losses()[0];
  const bool has_windows = ReadsWindows(graph, evaluator.plan());
  const std::vector<ColumnRef> keys = has_windows && AreRows(graph.config(), files)
                                          ? SeriesKeyColumns(files.options.config)
                                          : std::vector<ColumnRef>();
  std::unique_ptr<Scorecard> scorecard =
      MakeForecastScorecard(graph, graph.node(loss), keys.size());
  if (!scorecard) scorecard = ChooseScorecard(graph, graph.node(loss));
  if (!scorecard) return {evaluator.Test(files, batch_size)};

  TestColumns columns(graph, evaluator.plan());
  KeptFields kept;
  kept.has_place = AreRows(graph.config(), files);
  // The columns of a window cannot be shuffled among rows.
  const bool keeps_inputs = kept.has_place && !has_windows && !files.AreImages();
  kept.columns = keeps_inputs ? columns.columns() : keys;
  std::vector<TestReport::WorstRow> worst;
  int64_t samples = 0;
  const auto observe = [&](const Executor& executor, const Batch& batch) {
    std::vector<float> scores = context.backend().Download(executor.Scores(loss));
    const size_t width = scores.size() / batch.samples;
    for (int64_t i = 0; i < batch.samples; ++i, ++samples) {
      if (keeps_inputs) columns.Add(batch.kept[i]);
      const double error = scorecard->Add(std::span(scores).subspan(i * width, width), batch, i);
      if (!(error > (worst.size() == kMaxWorstRows ? worst.back().error : 0))) continue;
      TestReport::WorstRow row{
          .place = kept.has_place ? batch.kept[i].back() : fmt::format("sample {}", samples),
          .error = error};
      if (keeps_inputs) row.fields = columns.InputsOf(batch.kept[i]);
      for (size_t key = 0; key < keys.size(); ++key) {
        const std::string_view text = WithoutJsonMark(batch.kept[i][key]);
        if (!text.empty()) row.fields.emplace_back(keys[key].name, text);
      }
      scorecard->Describe(row);
      worst.insert(
          std::ranges::upper_bound(worst, error, std::greater(), &TestReport::WorstRow::error),
          std::move(row));
      if (worst.size() > kMaxWorstRows) worst.pop_back();
    }
  };
  TestReport report{evaluator.Test(files, batch_size, kept, observe)};
  report.worst_rows = std::move(worst);
  scorecard->Finish(report);
  columns.MeasureImportance(evaluator, files.options.config, report);
  return report;
}

}  // namespace paddle_lite
