#include "paddle_lite/pretrained/adapter_export.h"

#include <algorithm>
#include <utility>

#include "paddle_lite/pretrained/folder_files.h"
#include "paddle_lite/pretrained/lora_adapter.h"
#include "paddle_lite/pretrained/published_weights.h"
#include "paddle_lite/pretrained/tensor_names.h"

namespace paddle_lite {
namespace {

bool OwnsLoraIn(const PublishedSource& source, const LayerConfig& layer) {
  return layer.has_lora() && !layer.has_share() && layer.name().starts_with(source.layer_prefix());
}

const PublishedSource& FindAdaptedSource(const ModelConfig& model) {
  const PublishedSource* adapted = nullptr;
  for (const PublishedSource& source : model.source()) {
    const auto is_adapted = [&](const LayerConfig& layer) { return OwnsLoraIn(source, layer); };
    if (std::ranges::none_of(model.layer(), is_adapted)) continue;
    Require(adapted == nullptr,
            "an adapter is for one model, but this has LoRA on several; export each merged, with "
            "--format=transformers and --layers");
    adapted = &source;
  }
  Require(
      adapted != nullptr,
      "only a model that was trained with `pretrained {{ lora {{}} }}` can be exported for peft; "
      "for all of its weights, use --format=transformers");
  return *adapted;
}

void WarnOfOtherTrainedLayers(const Graph& graph, const PublishedSource& source,
                              const Notice& notice) {
  for (const GraphParameter& parameter : graph.parameters()) {
    if (!parameter.trainable || parameter.name.starts_with(source.layer_prefix())) continue;
    return notice(fmt::format("the adapter holds only LoRA matrices, and not the weights of {}",
                              graph.node(parameter.owner).place));
  }
}

FolderFiles GatherAdapter(const Network& network, const Notice& notice) {
  const ModelConfig& model = network.graph.config().proto().model();
  const PublishedSource& source = FindAdaptedSource(model);
  const std::string& prefix = source.layer_prefix();
  const bool has_head =
      std::ranges::count(model.layer(), prefix + kLogitsLayer, &LayerConfig::name) > 0;
  FolderFiles files;
  nlohmann::json& settings = files.settings[kAdapterSettingsFile] = {
      {"peft_type", "LORA"}, {"base_model_name_or_path", source.name()}, {"inference_mode", true}};
  if (has_head && network.graph.generation()) {
    settings["task_type"] = "CAUSAL_LM";
    KeepOwnChatFormat(network.graph.node(network.graph.generation()->feed), source, files);
  }
  for (const Node& node : network.graph.nodes()) {
    if (node.parameters.empty() || !OwnsLoraIn(source, *node.config)) continue;
    const auto theirs = FindPublishedName(source.architecture(), node.name().substr(prefix.size()));
    Require(theirs.has_value(), "{}: the published model has no such layer", node.place);
    const bool has_prefix = has_head && !theirs->rule->in_head();
    const std::string module =
        (has_prefix ? source.architecture().base_prefix() : "") + theirs->name;
    settings["target_modules"].push_back(module);
    settings["fan_in_fan_out"] = theirs->rule->transposed();
    // The first layer sets the usual value, and a pattern gives any other.
    const auto set = [&](const char* key, const char* patterns_key, const nlohmann::json& value) {
      if (*settings.emplace(key, value).first != value) settings[patterns_key][module] = value;
    };
    set("r", "rank_pattern", node.config->lora().rank());
    set("lora_alpha", "alpha_pattern", node.config->lora().alpha());
    for (size_t id = 0; id < node.parameters.size(); ++id) {
      if (!BelongsToLora(node.spec.parameters[id]) || node.spec.parameters[id].constant) continue;
      files.tensors[kAdapterWeightsFile].emplace_back(
          fmt::format("{}{}.{}", kAdapterPrefix, module, node.spec.parameters[id].name),
          PublishedTensor(network, node, id));
    }
  }
  WarnOfOtherTrainedLayers(network.graph, source, notice);
  return files;
}

}  // namespace

void ExportAdapter(const Network& network, const std::filesystem::path& folder,
                   const Notice& notice) {
  WriteNewFolder(folder, [&] { return GatherAdapter(network, notice); });
}

}  // namespace paddle_lite
