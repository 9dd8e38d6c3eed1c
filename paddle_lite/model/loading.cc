#include "paddle_lite/model/loading.h"

#include <google/protobuf/text_format.h>

#include "paddle_lite/config/config_file.h"
#include "paddle_lite/io/limits.h"
#include "paddle_lite/model/weight_loading.h"
#include "paddle_lite/pretrained/model_folder.h"
#include "paddle_lite/pretrained/published_model.h"

namespace paddle_lite {

SharedModel LoadModel(const ConfigFile& config, const ModelFile& file, const RunOptions& run) {
  auto state = std::make_shared<ModelState>(config, run, file.LoadEncoders(config), Weights());
  state->graph.set_decision_threshold(file.LoadDecisionThreshold());
  state->graph.set_familiarity(file.LoadFamiliarity());
  state->weights = ServeWeights(file, state->graph, *state->backend, run);
  state->backend->Wait();  // Other threads' back ends will read the weights.
  return state;
}

std::shared_ptr<const ConfigFile> ParseConfig(std::string text, const std::filesystem::path& origin,
                                              const ConfigOptions& options) {
  Require(std::ssize(text) <= kMaxConfigBytes,
          "{}: a config may have at most {} bytes; is this a model or a data file?",
          origin.string(), kMaxConfigBytes);
  std::shared_ptr<const ConfigFile> config = std::make_shared<ConfigFile>(std::move(text), origin);
  if (!options.json_schema.empty()) {
    TrainerConfig change;
    change.mutable_model()->mutable_generation()->set_json_schema(options.json_schema);
    std::string change_text;
    google::protobuf::TextFormat::PrintToString(change, &change_text);
    config = WithOverrides(std::move(config), change_text);
  }
  return InsertPublishedModels(WithOverrides(std::move(config), options.overrides), options);
}

SharedModel LoadModel(const std::filesystem::path& path, const RunOptions& run) {
  const ModelFile file(path);
  Require(file.has_config() || !ModelFolder(path.parent_path()).Has("config.json"),
          "{}: these are only the weights of a published model; give the folder that holds them",
          path.string());
  return LoadModel(*file.ReadConfig(), file, run);
}

SharedModel LoadPublishedModel(const std::filesystem::path& path, const PublishedOptions& options,
                               const RunOptions& run) {
  const ModelFile file(path, options);
  return LoadModel(*file.ReadConfig(), file, run);
}

}  // namespace paddle_lite
