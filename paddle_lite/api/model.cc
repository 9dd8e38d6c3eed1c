#include "paddle_lite/api/model.h"

#include "paddle_lite/api/config.h"
#include "paddle_lite/model/loading.h"
#include "paddle_lite/model/model_writer.h"
#include "paddle_lite/model/prompts.h"
#include "paddle_lite/onnx/export_model.h"
#include "paddle_lite/pretrained/exported_model.h"
#include "paddle_lite/search/towers.h"
#include "paddle_lite/tasks/embed/embed.h"

namespace paddle_lite {

Config Config::Load(const std::filesystem::path& path, const ConfigOptions& options) {
  return Parse(ReadConfigText(path), path, options);
}

Config Config::Parse(std::string text, const std::filesystem::path& origin,
                     const ConfigOptions& options) {
  return Config(ParseConfig(std::move(text), origin, options));
}

Model Model::Load(const std::filesystem::path& path, const RunOptions& run) {
  return Model(LoadModel(path, run));
}

Model Model::Load(const Config& config, const std::filesystem::path& weights,
                  const RunOptions& run) {
  return Model(LoadModel(config.file(), ModelFile(weights), run));
}

Model Model::LoadPublished(const std::filesystem::path& path, const PublishedOptions& options,
                           const RunOptions& run) {
  return Model(LoadPublishedModel(path, options, run));
}

Model Model::FromBytes(std::span<const std::byte> bytes, const RunOptions& run) {
  const ModelFile file(Safetensors::View(
      {reinterpret_cast<const char*>(bytes.data()), bytes.size()}, "the model's bytes"));
  return Model(LoadModel(*file.ReadConfig(), file, run));
}

Model::Model(std::shared_ptr<const ModelState> state) : state_("Model", std::move(state)) {
  // Other threads' back ends will read the weights, so they must be complete.
  state_->backend->Wait();
}

void Model::Save(const std::filesystem::path& path, Precision precision) const {
  WriteModelFile(path, state_->graph, state_->weights,
                 ExecutionContext(shared_state(), 1).backend(), precision);
}

void Model::ExportOnnx(const std::filesystem::path& path,
                       const std::vector<std::string>& layers) const {
  onnx::WriteModel(shared_state(), layers, path);
}

std::string Model::ExportTransformers(const std::filesystem::path& folder,
                                      const std::string& layer) const {
  const ExecutionContext context(shared_state(), 1);
  return ExportPublishedFolder(ExportedModel::Of(context.network(), layer), /*as_adapter=*/false,
                               folder, NoticeOf(state_->options));
}

std::string Model::ExportPeft(const std::filesystem::path& folder, const std::string& layer) const {
  const ExecutionContext context(shared_state(), 1);
  return ExportPublishedFolder(ExportedModel::Of(context.network(), layer), /*as_adapter=*/true,
                               folder, NoticeOf(state_->options));
}

std::string Model::VectorLayer() const { return SearchLayers().query; }

std::string Model::EmbeddingLayer() const { return DefaultEmbeddingLayer(state_->graph); }

SearchLayerNames Model::SearchLayers(const std::vector<std::string>& layers) const {
  const Graph& graph = state_->graph;
  const Towers towers = ChooseTowers(graph, layers);
  return {graph.node(towers.query).name(), graph.node(towers.candidate).name()};
}

SearchPrompts Model::Prompts() const { return PromptsOf(state_->graph); }

Model Model::WithPrompt(const std::string& prompt) const {
  return Model(paddle_lite::WithPrompt(shared_state(), prompt));
}

}  // namespace paddle_lite
