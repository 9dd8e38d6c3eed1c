// Model::Predict, which reads files of samples and writes the outputs.
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/prediction/prediction_writer.h"

namespace paddle_lite {
namespace {

int64_t PredictInto(const Model& model, const PredictOptions& options,
                    const std::vector<OutputField>& fields, PredictionWriter& writer) {
  const ModelState& state = model.state();
  const ExecutionContext context(model);
  Executor executor(context.network(), TaskOf(fields));
  const auto source = OpenData({state.graph,
                                executor.plan(),
                                state.Files(options.input),
                                {},
                                /*once=*/true,
                                /*finite_only=*/false});
  Batch outputs{.columns = std::vector<Column>(fields.size())};
  const auto predict = [&](const Batch& batch, int64_t /*number*/) {
    executor.Feed(batch, state.batches_predicted++);
    executor.Forward();
    outputs.samples = batch.samples;
    outputs.files = batch.files;
    for (size_t i = 0; i < fields.size(); ++i) {
      executor.Fetch(fields[i].index, outputs.columns[i]);
      fields[i].RestoreUnits(outputs.columns[i]);
    }
    writer.Add(outputs);
  };
  const int64_t samples =
      ForEachBatch(*source, BatchSize(state.graph.config(), options.batch_size), predict);
  writer.Finish();
  return samples;
}

}  // namespace

int64_t Model::Predict(const PredictOptions& options, const std::filesystem::path& output) const {
  const std::vector<OutputField> fields = ChooseOutputs(state_->graph, options.layers, options.k);
  return PredictInto(*this, options, fields,
                     *WritePredictionsTo(output, fields, NoticeOf(state_->options)));
}

int64_t Model::Predict(const PredictOptions& options, std::ostream& output) const {
  const std::vector<OutputField> fields = ChooseOutputs(state_->graph, options.layers, options.k);
  return PredictInto(*this, options, fields, *WritePredictionsTo(output, fields));
}

}  // namespace paddle_lite
