#include "paddle_lite/model/model_file.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/model/model_writer.h"
#include "paddle_lite/model/served_weights.h"
#include "paddle_lite/paddle_lite.h"

namespace paddle_lite {
namespace {

Model LoadModel(const ConfigFile& config, const ModelFile& file, const RunOptions& run) {
  auto state = std::make_shared<ModelState>(config, run, file.LoadEncoders(config), Weights());
  state->weights = ServeWeights(file, state->graph, *state->backend, run.seed);
  return Model(std::move(state));
}

}  // namespace

Model Model::Load(const std::filesystem::path& path, const RunOptions& run) {
  const ModelFile file = OpenForServing(path, run);
  return LoadModel(*file.ReadConfig(), file, run);
}

Model Model::Load(const Config& config, const std::filesystem::path& weights,
                  const RunOptions& run) {
  return LoadModel(config.file(), OpenForServing(weights, run), run);
}

Model Model::FromBytes(std::span<const std::byte> bytes, const RunOptions& run) {
  const ModelFile file(Safetensors::View(
      {reinterpret_cast<const char*>(bytes.data()), bytes.size()}, "the model's bytes"));
  return LoadModel(*file.ReadConfig(), file, run);
}

Model::Model(std::shared_ptr<const ModelState> state) : state_("Model", std::move(state)) {
  // Other threads' back ends will read the weights, so they must be complete.
  state_->backend->Wait();
}

void Model::Save(const std::filesystem::path& path, Precision precision) const {
  WriteModelFile(path, state_->graph, state_->weights, ExecutionContext(*this, 1).backend(),
                 precision);
}

}  // namespace paddle_lite
