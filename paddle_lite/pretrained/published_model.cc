#include "paddle_lite/pretrained/published_model.h"

#include <algorithm>

#include "paddle_lite/pretrained/chat_formats.h"
#include "paddle_lite/pretrained/language_model.h"
#include "paddle_lite/pretrained/lora_adapter.h"
#include "paddle_lite/pretrained/tensor_names.h"
#include "paddle_lite/pretrained/text_rules.h"
#include "paddle_lite/text/tokenizer_files.h"

namespace paddle_lite {
namespace {

// An export writes these files beside the tokenizer, so they must be those that came with it.
void RecordTokenizerOfAdapter(const std::filesystem::path& path, PublishedSource& source) {
  const ModelFolder adapter(path);
  if (path.empty() || !HasTokenizerFiles(path) || !adapter.Has("tokenizer_config.json")) return;
  for (const char* name : {"tokenizer_config.json", "special_tokens_map.json"})
    RecordSourceFile(adapter, name, source);
}

// The caller's format wins, then the config's, then one that came with the adapter.
void ChooseChatFormat(const PublishedModelOptions& options, const PublishedModel& model,
                      ModelConfig& network) {
  std::optional<ChatFormat> format;
  if (!options.chat_format.empty()) {
    Require(network.has_generation(), "only a language model takes a chat format");
    format = ReadChatFormat(options.chat_format);
  } else if (options.input != nullptr && options.input->subwords().has_chat_format()) {
    format = options.input->subwords().chat_format();
  } else if (!options.adapter.empty() && network.has_generation()) {
    format = ChatFormatOfFolder(ModelFolder(options.adapter));
  }
  DataLayerConfig& data = *FindLayerNamed(network, model.input)->mutable_data();
  if (!format && !data.subwords().has_chat_format()) return;
  *data.mutable_subwords()->mutable_chat_format() =
      CompleteChatFormat(format.value_or(data.subwords().chat_format()), network.source(0));
  const auto tokenizer = model.tensors.find(model.input + ".tokenizer");
  if (network.has_generation() && tokenizer != model.tensors.end())
    AddChatEndId(data.subwords(), tokenizer->second, *network.mutable_generation());
}

// transformers applies an adapter that lies in the model's own folder.
PublishedModelOptions WithAdapterInFolder(const std::filesystem::path& path,
                                          PublishedModelOptions options) {
  const ModelFolder folder(path);
  if (!folder.Has(kAdapterSettingsFile) || !folder.Has("config.json")) return options;
  std::error_code absent;
  Require(options.adapter.empty() || equivalent(options.adapter, path, absent),
          "{}: the folder has an adapter of its own, in {}, so it takes no other", path.string(),
          kAdapterSettingsFile);
  options.adapter = path;
  return options;
}

}  // namespace

LayerConfig* FindLayerNamed(ModelConfig& model, const std::string& name) {
  const auto found = std::ranges::find(*model.mutable_layer(), name, &LayerConfig::name);
  return found == model.mutable_layer()->end() ? nullptr : &*found;
}

LayerConfig& AppendLayer(ModelConfig& model, const std::string& name, const std::string& type,
                         std::initializer_list<std::string> inputs) {
  LayerConfig& layer = *model.add_layer();
  layer.set_name(name);
  layer.set_type(type);
  for (const std::string& input : inputs) layer.add_input(input);
  return layer;
}

// LoRA on a head would not reach a loss that shares only the head's weight.
void ListLayersWithParameters(const Graph& graph, PublishedModel& model) {
  const ArchitectureConfig& architecture = graph.config().proto().model().source(0).architecture();
  for (const Node& node : graph.nodes()) {
    if (std::ranges::all_of(node.spec.parameters, &Parameter::constant)) continue;
    model.layers_with_parameters.insert(node.name());
    if (!node.traits.is_linear || node.config->has_share() || node.name() == kLogitsLayer) continue;
    const std::optional<PublishedName> theirs = FindPublishedName(architecture, node.name());
    const auto weight = std::ranges::find(node.spec.parameters, "weight", &Parameter::name);
    if (theirs && weight != node.spec.parameters.end())
      model.adaptable_layers[node.name()] = {theirs->name, weight->shape};
  }
}

std::optional<int> FindPublishedLayer(const Graph& graph, const std::string& name) {
  const ModelConfig& model = graph.config().proto().model();
  if (model.source_size() != 1 || !model.source(0).layer_prefix().empty()) return std::nullopt;
  if (std::ranges::count(model.layer(), name, &LayerConfig::name) == 0) return std::nullopt;
  return graph.Find(name);
}

bool IsPublishedModel(const std::filesystem::path& path) {
  std::error_code absent;
  return is_directory(path, absent) || (path.string().starts_with("hf:") && !exists(path, absent));
}

PublishedModel PublishedModel::Read(const std::filesystem::path& path,
                                    const PublishedModelOptions& given) {
  Require(!path.string().starts_with("hf:"),
          "{}: the library never downloads; give it a folder, or make one file of the model with "
          "`paddle_trainer export --model={} --output=model.safetensors`",
          path.string(), path.string());
  const PublishedModelOptions options = WithAdapterInFolder(path, given);
  std::error_code absent;
  PublishedModel model = is_regular_file(path, absent) ? ReadExportedModel(path, options)
                                                       : ReadPublishedFolder(path, options);
  TrainerConfig proto = model.config->proto();
  ModelConfig& network = *proto.mutable_model();
  RecordTokenizerOfAdapter(options.adapter, *network.mutable_source(0));
  ChooseChatFormat(options, model, network);
  // A model file that is only run keeps the rules that it was written with.
  if (options.input != nullptr || is_directory(path, absent)) AddTextRules(options.input, network);
  if (model.input == kTextLayer && PoolsAfterPrompt(network)) {
    const Tensor& json = model.tensors.at(model.input + ".tokenizer");
    SkipPromptInPooling(*FindLayerNamed(network, kTextLayer), Tokenizer(std::string(json.view())),
                        network);
  }
  if (!options.adapter.empty()) {
    AddAdapter(ModelFolder(options.adapter), model, network);
  } else if (options.lora != nullptr) {
    AddLora(*options.lora, model, network);
  }
  PublishedSource& source = *network.mutable_source(0);
  if ((!options.adapter.empty() || options.lora != nullptr) && source.name().empty()) {
    const std::string hub_name = HubNameOf(path);
    source.set_name(hub_name.empty() ? WithoutLocalFolders(canonical(path, absent)) : hub_name);
  }
  model.config = std::make_shared<ConfigFile>(model.config, std::move(proto));
  return model;
}

}  // namespace paddle_lite
