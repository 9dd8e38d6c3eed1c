#include <algorithm>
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
  auto state = std::make_shared<ModelState>(config, run);
  file.LoadWeights(state->graph, state->weights, *state->backend, run.seed, /*complete=*/true);
  return Model(std::move(state));
}

std::vector<int> PredictedNodes(const Graph& graph, const PredictOptions& options) {
  std::vector<int> nodes;
  for (const std::string& name : options.layers) {
    if (std::ranges::count(nodes, graph.Find(name)) == 0) nodes.push_back(graph.Find(name));
  }
  if (nodes.empty()) nodes = graph.outputs();
  Require(!nodes.empty(), "the model has no output; name the layers to predict");
  return nodes;
}

int64_t PredictInto(const ModelState& state, const PredictOptions& options,
                    const std::vector<int>& nodes, PredictionWriter& writer) {
  Executor executor(state.network(), {nodes});
  const auto source =
      OpenData({state.graph, executor.plan(), SplitPaths(options.input), /*finite_only=*/false});
  Batch outputs{.columns = std::vector<Column>(nodes.size())};
  const int64_t samples = ForEachBatch(*source, BatchSize(state.graph.config(), options.batch_size),
                                       [&](const Batch& batch, int64_t step) {
                                         executor.Feed(batch, step);
                                         executor.Forward();
                                         outputs.samples = batch.samples;
                                         for (size_t i = 0; i < nodes.size(); ++i)
                                           executor.Fetch(nodes[i], outputs.columns[i]);
                                         writer.Add(outputs);
                                       });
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

void Model::Save(const std::filesystem::path& path) const {
  WriteModelFile(path, state_->graph, state_->weights, *state_->backend);
}

Evaluation Model::Test(const std::string& data, int batch_size) {
  Evaluator evaluator(state_->network());
  const auto source = OpenData({state_->graph, evaluator.plan(), SplitPaths(data)});
  return evaluator.Run(*source, BatchSize(state_->graph.config(), batch_size));
}

int64_t Model::Predict(const PredictOptions& options, const std::filesystem::path& output) {
  const std::vector<int> nodes = PredictedNodes(state_->graph, options);
  return PredictInto(*state_, options, nodes, *WritePredictionsTo(output, state_->graph, nodes));
}

int64_t Model::Predict(const PredictOptions& options, std::ostream& output) {
  const std::vector<int> nodes = PredictedNodes(state_->graph, options);
  return PredictInto(*state_, options, nodes, *WritePredictionsTo(output, state_->graph, nodes));
}

}  // namespace paddle_lite
