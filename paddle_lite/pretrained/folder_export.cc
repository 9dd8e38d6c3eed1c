// Gathers and writes the files of a whole model, or of an adapter of peft.

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "paddle_lite/io/atomic_file.h"
#include "paddle_lite/pretrained/exported_model.h"
#include "paddle_lite/pretrained/folder_files.h"
#include "paddle_lite/pretrained/lora_adapter.h"
#include "paddle_lite/pretrained/model_folder.h"
#include "paddle_lite/pretrained/sentence_modules.h"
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

// The LoRA matrices of a published model, and any head or sentence modules that follow it.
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

// transformers would put a random head on the encoder, and answer with the real labels. It refuses
// to load a head of another shape, so the folder gets empty ones. Without `architectures`, a
// pipeline has no other class to fall back on.
void RefuseHeadsOfTransformers(FolderFiles& files) {
  for (const char* name : kEmptyHeadTensors)
    files.tensors[kWeightsFile].emplace_back(name, TensorOfFloats({}, {0}));
  files.settings[kConfigFile].erase("architectures");
}

FolderFiles GatherFolder(const ExportedModel& model, const Notice& notice) {
  FolderFiles files = GatherSettings(model, notice);
  NamedTensors& tensors = files.tensors[kWeightsFile];
  tensors = PublishedTensors(model.network, *model.path.source, /*of_head=*/false);
  if (model.has_class_with_head()) {
    for (auto& [name, tensor] : tensors) name.insert(0, model.architecture().base_prefix());
  }
  std::ranges::move(HeadTensors(model), std::back_inserter(tensors));
  if (model.ends_in_module_head()) RefuseHeadsOfTransformers(files);
  return files;
}

}  // namespace

std::string ExportPublishedFolder(const ExportedModel& model, bool as_adapter,
                                  const std::filesystem::path& folder, const Notice& notice) {
  try {
    AtomicFolder output(folder);
    FolderFiles files = as_adapter ? GatherAdapter(model, notice) : GatherFolder(model, notice);
    const ModelCard card = MakeModelCard(model, files, output.name());
    files.texts["README.md"] = card.markdown;
    for (const auto& [name, contents] : files.settings)
      files.texts[name] = DumpJson(contents, 2) + '\n';
    for (const auto& [name, text] : files.texts) output.Add(name).Append(text);
    for (const auto& [name, tensors] : files.tensors)
      AppendSafetensors(output.Add(name), tensors, {{"format", "pt"}});
    output.Commit();
    return card.python;
  } catch (const std::filesystem::filesystem_error& error) {
    Fail("{}: cannot write: {}", folder.string(), error.code().message());
  } catch (const Json::exception& error) {
    Fail("the model's copy of its published settings is damaged: {}", error.what());
  }
}

}  // namespace paddle_lite
