// Gathers the files of an adapter of peft.

#include <set>
#include <utility>

#include "paddle_lite/pretrained/adapter_head.h"
#include "paddle_lite/pretrained/folder_files.h"
#include "paddle_lite/pretrained/head_export.h"
#include "paddle_lite/pretrained/lora_adapter.h"
#include "paddle_lite/pretrained/published_source.h"
#include "paddle_lite/pretrained/published_weights.h"
#include "paddle_lite/pretrained/sentence_modules.h"
#include "paddle_lite/pretrained/settings_export.h"
#include "paddle_lite/pretrained/tensor_names.h"
#include "paddle_lite/text/tokenizer_classes.h"

namespace paddle_lite {
namespace {

void AddLoraMatrices(const ExportedModel& model, Json& settings, NamedTensors& tensors) {
  const ArchitectureConfig& architecture = model.architecture();
  for (const Node& node : model.network.graph.nodes()) {
    if (node.parameters.empty() || !node.config->has_lora() ||
        !node.name().starts_with(model.prefix()))
      continue;
    const auto theirs = FindPublishedName(architecture, node.name().substr(model.prefix().size()));
    Require(theirs.has_value(), "{}: the published model has no such layer", node.place);
    const bool has_prefix = model.has_class_with_head() && !theirs->rule->in_head();
    const std::string module =
        (has_prefix ? architecture.base_prefix() : "") + ModuleNameOf(architecture, theirs->name);
    settings["target_modules"].push_back(module);
    settings["fan_in_fan_out"] = theirs->rule->transposed();
    // The first layer sets the usual value, and a pattern gives any other.
    const auto set = [&](const char* key, const char* patterns_key, const Json& value) {
      if (*settings.emplace(key, value).first != value) settings[patterns_key][module] = value;
    };
    set("r", "rank_pattern", node.config->lora().rank());
    set("lora_alpha", "alpha_pattern", node.config->lora().alpha());
    for (size_t id = 0; id < node.parameters.size(); ++id) {
      if (!BelongsToLora(node.spec.parameters[id]) || node.spec.parameters[id].constant) continue;
      tensors.emplace_back(
          fmt::format("{}{}.{}", kAdapterPrefix, module, node.spec.parameters[id].name),
          PublishedTensor(model.network, node, id));
    }
  }
  Require(
      !tensors.empty(),
      "only a model that was trained with `pretrained {{ lora {{}} }}` can be exported for peft; "
      "for all of its weights, use --format=transformers");
}

// Whether the head or its labels are not those of the base model.
bool HasOwnHead(const ExportedModel& model) {
  if (model.kind != ExportedModel::Kind::kPublishedHead)
    return model.new_head != nullptr || model.ends_in_module_head();
  const LossKind loss = model.loss == nullptr ? LossKind::kNone : model.loss->spec.loss;
  const bool is_multi_label = loss == LossKind::kBinary && model.output->type().width() > 1;
  return loss == LossKind::kValues || is_multi_label ||
         (model.is_fine_tuned() && model.network.graph.decision_threshold()) ||
         FindSourceFile(*model.path.source, kHeadSettingsFile) != nullptr;
}

void AddOwnHead(const ExportedModel& model, const Json& config, FolderFiles& files) {
  files.settings[kHeadSettingsFile] = HeadSettingsOf(config);
  std::set<std::string> modules;
  for (auto& [name, tensor] : HeadTensors(model)) {
    modules.insert(name.substr(0, name.find('.')));
    files.tensors[kAdapterWeightsFile].emplace_back(std::string(kAdapterPrefix) + name,
                                                    std::move(tensor));
  }
  if (!modules.empty()) files.settings[kAdapterSettingsFile]["modules_to_save"] = modules;
}

// The folder has no config.json to imply the tokenizer's class, and its text settings have to
// overrule those of a base that sentence-transformers saved.
void CompleteTextSettings(const ExportedModel& model, const Json& config, FolderFiles& files) {
  Json& tokenizer = files.settings["tokenizer_config.json"];
  // For a Mistral, transformers ignores the class and takes tokenizer.json as it is.
  const std::string name = config.value("model_type", "") == "mistral"
                               ? "TokenizersBackend"
                               : subwords::TokenizerClassName({tokenizer, "tokenizer_config.json"},
                                                              {config, kConfigFile});
  if (!name.empty()) tokenizer["tokenizer_class"] = name;
  if (model.kind != ExportedModel::Kind::kLanguageModel)
    files.settings[kSentenceSettingsFile]["max_seq_length"] = tokenizer["model_max_length"];
}

}  // namespace

FolderFiles GatherAdapter(const ExportedModel& model, const Notice& notice) {
  FolderFiles files = GatherSettings(model, notice);
  // With a config.json, the folder would be taken for a whole model.
  const Json config = files.settings.extract(kConfigFile).mapped();
  Json& settings = files.settings[kAdapterSettingsFile] = {
      {"peft_type", "LORA"},
      {"base_model_name_or_path", WithoutLocalFolders(model.path.source->name())},
      {"inference_mode", true}};
  if (model.kind == ExportedModel::Kind::kLanguageModel) {
    settings["task_type"] = "CAUSAL_LM";
  } else if (const Json classes = config.value("architectures", Json()); !classes.empty()) {
    settings["auto_mapping"] = {{"parent_library", "transformers"},
                                {"base_model_class", classes.at(0)}};
  }
  if (!model.reads_images()) CompleteTextSettings(model, config, files);
  AddLoraMatrices(model, settings, files.tensors[kAdapterWeightsFile]);
  if (HasOwnHead(model)) AddOwnHead(model, config, files);
  return files;
}

}  // namespace paddle_lite
