// Model::Predict, which reads files of samples and writes the outputs.
#include "paddle_lite/api/saved_work.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/prediction/batch_runner.h"
#include "paddle_lite/prediction/prediction_writer.h"
#include "paddle_lite/prediction/tagger.h"

namespace paddle_lite {
namespace {

using MakeWriter = std::function<std::unique_ptr<PredictionWriter>(const std::vector<OutputField>&,
                                                                   const KeptColumns&)>;

bool ReadsWindows(const Graph& graph, const Plan& plan) {
  return std::ranges::any_of(graph.inputs(), [&](int input) {
    return plan.nodes[input].needed && graph.node(input).config->data().has_window();
  });
}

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

int64_t PredictInto(const Model& model, const PredictOptions& options,
                    const MakeWriter& make_writer) {
  const ModelState& state = model.state();
  std::vector<OutputField> fields = ChooseOutputs(state.graph, options.layers, options.k);
  const ExecutionContext context(model);
  BatchRunner runner(context.network(), TaskOf(fields), context.threads());
  DataFiles files = state.Files(options.input);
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
  const auto predict = [&](const Batch& batch, int64_t /*number*/) {
    const std::span<Column> columns = runner.Run(batch, state.batches_predicted++);
    outputs.samples = batch.samples;
    outputs.files = batch.files;
    outputs.kept = batch.kept;
    runner.FindTruncated(batch, outputs.truncated);
    for (size_t i = 0; i < fields.size(); ++i) {
      std::swap(columns[i], outputs.columns[i]);
      fields[i].RestoreUnits(outputs.columns[i]);
    }
    writer->Add(outputs);
  };
  const int64_t samples = ForEachBatch(*source, batch_size, predict);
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
