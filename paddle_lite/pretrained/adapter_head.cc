#include "paddle_lite/pretrained/adapter_head.h"

#include "paddle_lite/io/safetensors.h"
#include "paddle_lite/pretrained/lora_adapter.h"
#include "paddle_lite/pretrained/published_source.h"

namespace paddle_lite {
namespace {

bool IsClassifierTensor(std::string_view name) {
  return name.starts_with("classifier.") || name.starts_with("pre_classifier.");
}

}  // namespace

Json HeadSettingsOf(const Json& config) {
  Json head = {{"problem_type", nullptr}, {kThresholdKey, nullptr}};
  for (const char* key :
       {"architectures", "id2label", "label2id", "problem_type", kTagSchemeKey, kThresholdKey}) {
    if (config.contains(key)) head[key] = config[key];
  }
  return head;
}

Json ReadHeadSettings(const std::filesystem::path& adapter) {
  const ModelFolder folder(adapter);
  if (adapter.empty() || !folder.Has(kHeadSettingsFile)) return Json::object();
  return folder.WithJson(kHeadSettingsFile, HeadSettingsOf);
}

bool IsSavedHeadTensor(const std::string& name) {
  return name.starts_with(kAdapterPrefix) && name.find(".lora_") == std::string::npos &&
         IsClassifierTensor(std::string_view(name).substr(kAdapterPrefix.size()));
}

void ReplaceHeadTensors(const ModelFolder& adapter, TensorMap& tensors) {
  std::erase_if(tensors, [](const auto& named) { return IsClassifierTensor(named.first); });
  const Safetensors file = Safetensors::OpenOnDisk(adapter.PathOf(kAdapterWeightsFile));
  for (const auto& [name, tensor] : file.tensors) {
    if (IsSavedHeadTensor(name)) tensors[name.substr(kAdapterPrefix.size())] = tensor;
  }
}

}  // namespace paddle_lite
