#include "paddle_lite/config/protobuf_text.h"
#include "paddle_lite/io/atomic_file.h"
#include "paddle_lite/model/model_file.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/model/model_writer.h"
#include "paddle_lite/model/served_weights.h"
#include "paddle_lite/paddle_lite.h"
#include "paddle_lite/pretrained/adapter_export.h"
#include "paddle_lite/pretrained/folder_export.h"
#include "paddle_lite/pretrained/published_model.h"

namespace paddle_lite {
namespace {

Model LoadModel(const ConfigFile& config, const ModelFile& file, const RunOptions& run) {
  auto state = std::make_shared<ModelState>(config, run, file.LoadEncoders(config), Weights());
  state->graph.set_decision_threshold(file.LoadDecisionThreshold());
  state->weights = ServeWeights(file, state->graph, *state->backend, run);
  return Model(std::move(state));
}

// Protobuf would put each option of a layer on a line of its own.
std::string ToReadablePrototxt(TrainerConfig config) {
  std::string text = "model {\n";
  for (const LayerConfig& layer : config.model().layer())
    text += fmt::format("  layer {{ {} }}\n", ToOneLinePrototxt(layer));
  config.mutable_model()->clear_layer();
  if (config.model().ByteSizeLong() > 0)
    text += fmt::format("  {}\n", ToOneLinePrototxt(config.model()));
  config.clear_model();
  return text + "}\n" + StoredConfig(config);
}

}  // namespace

Model Model::Load(const std::filesystem::path& path, const RunOptions& run) {
  const ModelFile file(path);
  Require(file.has_config() || !ModelFolder(path.parent_path()).Has("config.json"),
          "{}: these are only the weights of a published model; give the folder that holds them",
          path.string());
  return LoadModel(*file.ReadConfig(), file, run);
}

Model Model::Load(const Config& config, const std::filesystem::path& weights,
                  const RunOptions& run) {
  return LoadModel(config.file(), ModelFile(weights), run);
}

Model Model::LoadPublished(const std::filesystem::path& path, const PublishedOptions& options,
                           const RunOptions& run) {
  PublishedModel model =
      PublishedModel::Read(path, {.chat_format = options.chat_format, .adapter = options.adapter});
  const ModelFile file(Safetensors{.path = path.string(),
                                   .metadata = {{kConfigKey, StoredConfig(model.config->proto())}},
                                   .tensors = std::move(model.tensors)});
  return LoadModel(*file.ReadConfig(), file, run);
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

void Model::ExportCopy(const std::filesystem::path& path, Precision precision) const {
  WriteModelFile(path, state_->graph, state_->weights, ExecutionContext(*this, 1).backend(),
                 precision, {.metadata = {{kExportedKey, "true"}}});
}

void Model::ExportConfig(const std::filesystem::path& path, bool overwrite) const {
  TrainerConfig config = state_->graph.config().proto();
  config.mutable_model()->clear_source();  // It is long, and no part of the network.
  const std::string text =
      "# The network alone. Its weights and what its data layers learned stay in the model,\n# "
      "which `train` takes as --init_model, and the other commands as --model.\n" +
      ToReadablePrototxt(std::move(config));
  Require(overwrite || !HoldsOtherText(path, text),
          "{}: the file holds another config, or an edited one; write to another path, or give "
          "--overwrite",
          path.string());
  AtomicFile file(path);
  file.Append(text);
  file.Commit();
}

std::string Model::ExportTransformers(const std::filesystem::path& folder,
                                      const std::string& layer) const {
  const ExecutionContext context(*this, 1);
  return ExportPublishedFolder(ExportedModel::Of(context.network(), layer), folder,
                               NoticeOf(state_->options));
}

std::string Model::ExportPeft(const std::filesystem::path& folder, const std::string& layer) const {
  const ExecutionContext context(*this, 1);
  return ExportAdapter(ExportedModel::Of(context.network(), layer), folder,
                       NoticeOf(state_->options));
}

}  // namespace paddle_lite
