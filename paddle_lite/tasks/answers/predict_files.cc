// Model::Predict, which reads files of samples and writes the outputs.
#include "paddle_lite/batching/series_source.h"
#include "paddle_lite/inference/batch_runner.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/model/saved_work.h"
#include "paddle_lite/tasks/answers/prediction_writer.h"
#include "paddle_lite/tasks/tag/tagger.h"

namespace paddle_lite {
namespace {

using MakeWriter = std::function<std::unique_ptr<PredictionWriter>(const std::vector<OutputField>&,
                                                                   const KeptColumns&)>;

// The tagger encodes the texts itself, so the source has no data layer to read.
int64_t TagFiles(const Graph& graph, const DataFiles& files, int batch_size, KeptColumns kept,
                 Tagger& tagger, PredictionWriter& writer) {
  for (const ColumnRef& column : kept.fields().columns) {
    Require(column.name != "words" && column.name != "tags" && column.name != "entities",
            "a tagger's output has its own \"{}\", so that column cannot be kept", column.name);
  }
  ColumnRef text = tagger.words().columns()[0];
  text.takes_whole_line = true;
  const size_t text_at = kept.AddHidden(text);
  const Plan no_layers(graph, {});
  const auto source = OpenData(
      {.graph = graph, .plan = no_layers, .files = files, .once = true, .kept = kept.fields()});
  const int64_t samples =
      ForEachBatch(*source, batch_size, [&](const Batch& batch, int64_t /*number*/) {
        std::vector<std::string> texts(batch.samples);
        for (int64_t i = 0; i < batch.samples; ++i) texts[i] = batch.kept[i][text_at];
        tagger.Tag(texts);
        writer.AddMembers(batch, [&](int64_t sample) { return tagger.JsonMembers(sample); });
      });
  writer.Finish();
  return samples;
}

// The first output whose intervals adapt, which takes backtests. Null if there is none.
const ForecastDecoder* FindAdaptiveForecast(const std::vector<OutputField>& fields) {
  const ForecastDecoder* found = nullptr;
  for (const OutputField& field : fields) {
    if (field.node->type().sequence) return nullptr;
    if (found == nullptr && field.forecast && field.forecast->adapts()) found = &*field.forecast;
  }
  return found;
}

// Keeps the outputs of the samples whose future is still to come.
void LeaveOutBacktests(const ForecastDecoder& forecast, const Batch& inputs, Batch& outputs) {
  const auto leave_out = [&](auto& values) {
    const int64_t width = std::ssize(values) / inputs.samples;
    std::remove_reference_t<decltype(values)> left;
    for (int64_t sample = 0; sample < inputs.samples; ++sample) {
      const auto first = values.begin() + sample * width;
      if (std::isnan(forecast.ActualAt(inputs, sample, 0)))
        left.insert(left.end(), first, first + width);
    }
    values = std::move(left);
  };
  for (Column& column : outputs.columns) {
    leave_out(column.floats);
    leave_out(column.doubles);
    leave_out(column.ids);
  }
  leave_out(outputs.kept);
  outputs.samples = std::ssize(outputs.kept);
}

int64_t PredictInto(const Model& model, const PredictOptions& options,
                    const MakeWriter& make_writer) {
  const ModelState& state = model.state();
  std::vector<OutputField> fields = ChooseOutputs(state.graph, options.layers, options.k);
  const ExecutionContext context(model.shared_state());
  DataFiles files = state.Files(options.input);
  const ForecastDecoder* adaptive = FindAdaptiveForecast(fields);
  files.options.cuts_backtests = adaptive != nullptr && AreRows(state.graph.config(), files);
  Goal goal = GoalOf(fields);
  for (const OutputField& field : fields) {
    if (files.options.cuts_backtests && field.forecast && field.forecast->adapts())
      goal.targets.push_back(state.graph.Find(field.forecast->target().name()));
  }
  BatchRunner runner(context.network(), goal, context.threads());
  // The samples of a forecast are its series, and not the file's rows.
  files.options.keeps_blank_rows = !ReadsWindows(state.graph, runner.plan());
  KeptColumns kept(options.keep);
  if (ReadsWindows(state.graph, runner.plan()) && AreRows(state.graph.config(), files))
    kept.AddForecast(fields, files.options.config);
  kept.RenameClashes(fields);
  kept.AddTruncatedFlag(fields, runner.cuts_texts());
  const std::unique_ptr<PredictionWriter> writer = make_writer(fields, kept);
  const int batch_size = BatchSize(state.graph.config(), options.batch_size);
  if (const auto tagger = Tagger::Make(state.graph, fields, runner);
      tagger && writer->takes_members() && AreRows(state.graph.config(), files))
    return TagFiles(state.graph, files, batch_size, kept, *tagger, *writer);
  const auto source = OpenData({.graph = state.graph,
                                .plan = runner.plan(),
                                .files = files,
                                .once = true,
                                .finite_only = false,
                                .kept = kept.fields(),
                                .windowed = runner.WindowedEncoders(state.options.truncate)});
  Batch outputs{.columns = std::vector<Column>(fields.size())};
  int64_t samples = 0;
  const auto predict = [&](const Batch& batch, int64_t /*number*/) {
    const std::span<Column> columns = runner.Run(batch, state.batches_predicted++);
    outputs.samples = batch.samples;
    outputs.files = batch.files;
    outputs.kept = batch.kept;
    runner.FindTruncated(batch, outputs.truncated);
    for (size_t i = 0; i < fields.size(); ++i) {
      std::swap(columns[i], outputs.columns[i]);
      fields[i].RestoreUnits(batch, outputs.columns[i]);
    }
    if (files.options.cuts_backtests) LeaveOutBacktests(*adaptive, batch, outputs);
    if (outputs.samples > 0) writer->Add(outputs);
    samples += outputs.samples;
  };
  ForEachBatch(*source, batch_size, predict);
  writer->Finish();
  return samples;
}

}  // namespace

int64_t Model::Predict(const PredictOptions& options, const std::filesystem::path& output) const {
  RequireNoOtherWork(output, SavedWork::kNone);
  return PredictInto(*this, options, [&](const auto& fields, const KeptColumns& kept) {
    return WritePredictionsTo(output, fields, kept, NoticeOf(state_->options));
  });
}

int64_t Model::Predict(const PredictOptions& options, std::ostream& output) const {
  return PredictInto(*this, options, [&](const auto& fields, const KeptColumns& kept) {
    return WritePredictionsTo(output, fields, kept);
  });
}

}  // namespace paddle_lite
