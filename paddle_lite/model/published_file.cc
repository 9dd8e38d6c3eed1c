// The parts of ModelFile that present a published model as if it were a file of ours.
#include "paddle_lite/model/model_file.h"
#include "paddle_lite/pretrained/published_model.h"

namespace paddle_lite {
namespace {

Safetensors OpenFileOrFolder(const std::filesystem::path& path) {
  if (!IsPublishedModel(path)) return Safetensors::OpenOnDisk(path);
  PublishedModel model = PublishedModel::Read(path);
  return {.path = path.string(),
          .metadata = {{kConfigKey, StoredConfig(model.config->proto())}},
          .tensors = std::move(model.tensors)};
}

}  // namespace

ModelFile::ModelFile(const std::filesystem::path& path) : ModelFile(OpenFileOrFolder(path)) {}

ModelFile ModelFile::PublishedIn(const ConfigFile& config) {
  return ModelFile(
      Safetensors{.path = config.origin().string(), .tensors = config.published_tensors()});
}

void ModelFile::FillFrom(const ModelFile& other) {
  file_.tensors.insert(other.file_.tensors.begin(), other.file_.tensors.end());
}

}  // namespace paddle_lite
