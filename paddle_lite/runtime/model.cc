#include <ostream>

#include "paddle_lite/data/batch_source.h"
#include "paddle_lite/data/prediction_writer.h"
#include "paddle_lite/files/model_file.h"
#include "paddle_lite/paddle_lite.h"
#include "paddle_lite/runtime/model_state.h"
#include "paddle_lite/training/evaluator.h"
#include "paddle_lite/training/settings.h"

namespace paddle_lite {
namespace {

Model LoadModel(const ConfigFile& config, const ModelFile& file, const RunOptions& run) {
  auto state = std::make_shared<ModelState>(config, run, file.LoadEncoders(config), Weights());
  state->weights = file.ServeWeights(state->graph, *state->backend, run.seed);
  return Model(std::move(state));
}

int64_t PredictInto(const Model& model, const PredictOptions& options,
                    const std::vector<OutputField>& fields, PredictionWriter& writer) {
  const ModelState& state = model.state();
  const Session session(model);
  Executor executor(session.network(), TaskOf(fields));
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

Model Model::Load(const std::filesystem::path& path, const RunOptions& run) {
  const ModelFile file(path);
  return LoadModel(*file.ReadConfig(), file, run);
}

Model Model::Load(const Config& config, const std::filesystem::path& weights,
                  const RunOptions& run) {
  return LoadModel(config.file(), ModelFile(weights), run);
}

Model Model::FromBytes(std::span<const std::byte> bytes, const RunOptions& run) {
  const ModelFile file(Safetensors::View(
      {reinterpret_cast<const char*>(bytes.data()), bytes.size()}, "the model's bytes"));
  return LoadModel(*file.ReadConfig(), file, run);
}

Model::Model(std::shared_ptr<const ModelState> state) : state_(std::move(state)) {
  state_->backend->Wait();  // Other back ends will read the weights.
}

void Model::Save(const std::filesystem::path& path, Precision precision) const {
  WriteModelFile(path, state_->graph, state_->weights, Session(*this, 1).backend(), precision);
}

Evaluation Model::Test(const std::string& data, int batch_size) const {
  const Session session(*this);
  Evaluator evaluator(session.network());
  const auto source =
      OpenData({state_->graph, evaluator.plan(), state_->Files(data), {}, /*once=*/true});
  return evaluator.Run(*source, BatchSize(state_->graph.config(), batch_size));
}

int64_t Model::Predict(const PredictOptions& options, const std::filesystem::path& output) const {
  const std::vector<OutputField> fields = ChooseOutputs(state_->graph, options.layers, options.k);
  return PredictInto(*this, options, fields, *WritePredictionsTo(output, fields));
}

int64_t Model::Predict(const PredictOptions& options, std::ostream& output) const {
  const std::vector<OutputField> fields = ChooseOutputs(state_->graph, options.layers, options.k);
  return PredictInto(*this, options, fields, *WritePredictionsTo(output, fields));
}

}  // namespace paddle_lite
