#include "paddle_lite/pretrained/published_model.h"

#include <algorithm>

#include "paddle_lite/io/model_container.h"
#include "paddle_lite/pretrained/adapter_head.h"
#include "paddle_lite/pretrained/architecture.h"
#include "paddle_lite/pretrained/chat_formats.h"
#include "paddle_lite/pretrained/image_preprocessing.h"
#include "paddle_lite/pretrained/language_model.h"
#include "paddle_lite/pretrained/lora_adapter.h"
#include "paddle_lite/pretrained/prompts.h"
#include "paddle_lite/pretrained/published_source.h"
#include "paddle_lite/pretrained/sentence_modules.h"
#include "paddle_lite/pretrained/tensor_names.h"
#include "paddle_lite/pretrained/text_rules.h"
#include "paddle_lite/text/tokenizer_files.h"

namespace paddle_lite {
namespace {

constexpr int kTextsInBatch = 32;
constexpr int kImagesInBatch = 4;

// Where the settings around the network come from. An adapter's own come before those of its base.
struct SettingsFolders {
  SettingsFolders(const std::filesystem::path& base, const std::filesystem::path& adapter)
      : modules(Has(adapter, kModulesFile) ? adapter : base),
        text(Has(adapter, kSentenceSettingsFile) ? adapter : modules.path()),
        generation(Has(adapter, kGenerationFile) ? adapter : base),
        tokenizer(!adapter.empty() && HasTokenizerFiles(adapter) ? adapter : base),
        preprocessor(Has(adapter, kPreprocessorFile) ? adapter : base) {}

  static bool Has(const std::filesystem::path& adapter, const char* file) {
    return !adapter.empty() && ModelFolder(adapter).Has(file);
  }

  ModelFolder modules;
  ModelFolder text;  // With the prefix, lower-casing and the length limit.
  ModelFolder generation;
  ModelFolder tokenizer;
  ModelFolder preprocessor;
};

// config.json, with the values that every template may rely on: model_type, task and num_labels.
Json ReadModelSettings(const ModelFolder& folder, const Json& adapters_head) {
  return folder.WithJson("config.json", [&](Json settings) {
    Require(settings.is_object(), "expected a JSON object");
    settings.update(adapters_head);
    if (settings.contains("pretrained_cfg")) {
      settings["model_type"] = "timm/" + settings.at("architecture").get<std::string>();
      settings["num_labels"] = settings.at("num_classes");
      settings["task"] = settings["num_labels"] > 0 ? "ImageClassification" : "";
      return settings;
    }
    Require(settings.value("model_type", Json()).is_string(), "expected a \"model_type\"");
    const Json classes = settings.value("architectures", Json());
    const std::string name = classes.empty() ? "" : classes.at(0);
    const size_t task_start = name.rfind("For");
    settings["task"] = task_start == std::string::npos ? "" : name.substr(task_start + 3);
    if (name.ends_with("LMHeadModel")) settings["task"] = "CausalLM";
    FlattenDecoderSettings(settings);
    if (!settings.value("id2label", Json()).empty())
      settings["num_labels"] = settings["id2label"].size();
    return settings;
  });
}

// As a label layer stores them: each name ends with a zero byte. ImageNet has two classes called
// "crane", so a repeated name gets its id added.
std::string LabelVocabulary(const Json& settings, int64_t count) {
  const Json names = settings.value("id2label", settings.value("label_names", Json()));
  std::set<std::string> seen;
  std::string vocabulary;
  for (int64_t id = 0; id < count; ++id) {
    const std::string key = std::to_string(id);
    std::string name =
        names.empty() ? key : (names.is_array() ? names.at(id) : names.at(key)).get<std::string>();
    std::erase(name, '\0');
    if (!seen.insert(name).second) name += fmt::format(" ({})", id);
    vocabulary += name + '\0';
  }
  return vocabulary;
}

LayerConfig* FindLayerNamed(ModelConfig& model, const std::string& name) {
  const auto found = std::ranges::find(*model.mutable_layer(), name, &LayerConfig::name);
  return found == model.mutable_layer()->end() ? nullptr : &*found;
}

// The labels let `predict` name the classes, and a loss lets `test` and `train` run the model.
void AddClassLabels(const ModelFolder& folder, const Json& settings, const ArgumentType& logits,
                    ModelConfig& model, TensorMap& tensors) {
  const int64_t count = logits.width();
  const Json problem = settings.value("problem_type", Json());
  if (count < 2 || problem == "regression") return;
  const bool has_several = problem == "multi_label_classification";
  LayerConfig& label = *model.add_layer();
  label.set_name(kLabelLayer);
  label.set_type("data");
  label.mutable_data()->mutable_label()->set_multiple(has_several);
  tensors[fmt::format("{}.vocabulary", kLabelLayer)] = TensorOfBytes(folder.WithJson(
      "config.json", [&](const Json&) { return LabelVocabulary(settings, count); }));
  if (const Json given = settings.value(kThresholdKey, Json()); given.is_number()) {
    const double threshold = given;
    Tensor& tensor = tensors[kThresholdTensor] =
        TensorOfBytes({reinterpret_cast<const char*>(&threshold), sizeof threshold});
    tensor.type = ElementType::kF64;
    tensor.shape = {1};
  }
  if (logits.sequence) {
    TagsConfig& tags = *label.mutable_data()->mutable_tags();
    label.mutable_data()->clear_label();
    tags.set_column("tags");
    tags.set_of(kTextLayer);
    // Another's model may have learned IOB1, in which a span starts with I-.
    tags.set_iob2(settings.value(kTagSchemeKey, Json()) == kIob2Scheme);
    FindLayerNamed(model, kTextLayer)->mutable_data()->mutable_subwords()->set_words(true);
  }
  LayerConfig& loss = *model.add_layer();
  loss.set_name("loss");
  loss.set_type(has_several ? "sigmoid_cross_entropy" : "softmax_cross_entropy");
  loss.add_input(kLogitsLayer);
  loss.add_input(kLabelLayer);
}

void OverrideImageOptions(const DataLayerConfig& own, DataLayerConfig& data) {
  Require(own.has_image() && (own.shape().empty() || own.shape_size() == 3),
          "this is an image model, so its input should be a data layer with `image {{}}`, and with "
          "either no shape or one such as [3, 224, 224]");
  ImageConfig& image = *data.mutable_image();
  // The model's shorter_side suits only its own crop.
  if (own.shape_size() > 0 || own.image().has_resize()) image.clear_shorter_side();
  // Protobuf's merging appends to a repeated option, but the user means to replace it.
  if (own.shape_size() > 0) data.clear_shape();
  if (own.image().mean_size() > 0) image.clear_mean();
  if (own.image().std_size() > 0) image.clear_std();
  data.MergeFrom(own);
}

// `positions` is the longest text that the network takes, or 0 if there is no limit.
void OverrideTextOptions(const DataLayerConfig& own, int32_t positions, DataLayerConfig& data) {
  Require(own.has_subwords(),
          "this is a text model, so its input should be a data layer with `subwords {{}}`");
  Require(!own.subwords().has_vocab_size(),
          "the tokenizer comes from the model, so its input should have no vocab_size");
  Require(positions == 0 || own.subwords().max_length() <= positions,
          "the input's max_length should be at most {}, the model's number of positions, got {}",
          positions, own.subwords().max_length());
  data.mutable_subwords()->clear_pair_column();
  data.mutable_subwords()->clear_words();
  data.MergeFrom(own);
}

void AddSearchVector(const ModelFolder& folder, ModelConfig& model) {
  LayerConfig& layer = *model.add_layer();
  layer.set_name(kSearchLayer);
  layer.set_type(ComparesByDotProduct(folder) ? "identity" : "row_l2_norm");
  layer.add_input(kEmbeddingLayer);
}

// Returns whether there were any, which means that the sentence modules end in a head.
bool RemoveEmptyHeads(TensorMap& tensors) {
  return std::erase_if(tensors, [](const auto& named) {
           return named.second.size() == 0 &&
                  std::ranges::count(kEmptyHeadTensors, named.first) > 0;
         }) > 0;
}

// Returns false if the model has logits already.
bool NameEmbeddingAsLogits(ModelConfig& model) {
  if (FindLayerNamed(model, kLogitsLayer) != nullptr) return false;
  LayerConfig& layer = *model.add_layer();
  layer.set_name(kLogitsLayer);
  layer.set_type("identity");
  layer.add_input(kEmbeddingLayer);
  return true;
}

void RecordSource(const ModelFolder& folder, TrainerConfig& proto) {
  PublishedSource& source = *proto.mutable_model()->add_source();
  source.mutable_architecture()->Swap(proto.mutable_architecture());
  proto.clear_architecture();
  RecordSourceFiles(folder, proto.model().has_generation(), source);
  if (proto.model().has_generation()) source.set_name(HubNameOf(folder.path()));
}

void CompleteTextLayer(const ModelFolder& folder, const SettingsFolders& folders,
                       const DataLayerConfig* own, bool is_language_model, DataLayerConfig& data) {
  SubwordsConfig& subwords = *data.mutable_subwords();
  const int32_t positions = subwords.max_length();
  ApplyTextSettings(folders.text, folders.tokenizer, subwords);
  if (!is_language_model) {
    subwords.set_pair_column("text_pair");
  } else if (const std::optional<ChatFormat> format = ChatFormatOfFolder(folder)) {
    *subwords.mutable_chat_format() = *format;
  }
  if (own != nullptr) OverrideTextOptions(*own, positions, data);
}

void ChoosePairTypes(const ModelFolder& tokenizer, ModelConfig& network) {
  SubwordsConfig& text = *FindLayerNamed(network, kTextLayer)->mutable_data()->mutable_subwords();
  const bool reads_types = std::ranges::any_of(network.layer(), [](const LayerConfig& layer) {
    return layer.data().subwords().has_token_types_of();
  });
  if (reads_types && text.has_pair_column() && !text.has_pair_types() &&
      WithholdsTokenTypes(tokenizer.path()))
    text.set_pair_types(false);
  if (text.pair_types()) text.clear_pair_types();  // Asking for the default changes no config.
}

// An export writes these files beside the tokenizer, so they must be those that came with it.
void RecordTokenizerOfAdapter(const std::filesystem::path& path, PublishedSource& source) {
  const ModelFolder adapter(path);
  if (path.empty() || !HasTokenizerFiles(path) || !adapter.Has("tokenizer_config.json")) return;
  for (const char* name : {"tokenizer_config.json", "special_tokens_map.json"})
    RecordSourceFile(adapter, name, source);
}

// RoBERTa's positions start after the padding id, and it gives a token with that id no position.
// The tokenizer is slow to build, so it is asked only about an unusual id.
void RequireUnusedPaddingId(const ModelFolder& folder, const ModelConfig& network,
                            const Tensor& tokenizer) {
  for (const LayerConfig& layer : network.layer()) {
    const int32_t padding_id = layer.position().offset() - 1;
    if (padding_id < 0 || padding_id == 1) continue;
    const std::vector<int32_t> ids =
        Tokenizer(std::string(tokenizer.data, tokenizer.bytes())).EncodeIds("a");
    Require(std::ranges::count(ids, padding_id) == 0,
            "{}: unsupported pad_token_id {}, which the tokenizer puts into texts",
            folder.PathOf("config.json"), padding_id);
  }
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

PublishedModel ReadPublishedFolder(const std::filesystem::path& path,
                                   const PublishedModelOptions& options) {
  const ModelFolder folder(path);
  Require(folder.Has("config.json"),
          "{}: expected a folder in Hugging Face's layout, with a config.json{}", path.string(),
          folder.Has(kAdapterSettingsFile)
              ? ". This is an adapter: give it as --adapter, beside its base model"
          : folder.Has("model.safetensors")
              ? ". A model that paddle_lite trained is a file: give its model.safetensors as "
                "--model or "
                "--init_model, or make such a folder of it with `export --format=transformers`"
              : "");
  const Json adapters_head = ReadHeadSettings(options.adapter);
  Json settings = ReadModelSettings(folder, adapters_head);
  TensorMap published = folder.ReadTensors();
  if (!adapters_head.empty()) ReplaceHeadTensors(ModelFolder(options.adapter), published);
  const bool brings_head = RemoveEmptyHeads(published) || !adapters_head.empty();
  settings["has_pooler"] = std::ranges::any_of(published, [](const auto& named) {
    return named.first.find("pooler.") != std::string::npos;
  });
  settings["has_lm_head"] = published.contains("lm_head.weight");
  const SettingsFolders folders(path, options.adapter);
  const bool has_modules = HasSentenceModules(folders.modules);
  settings["has_sentence_modules"] = has_modules;

  DataLayerConfig image;
  if (!settings.contains("vocab_size") &&
      (folders.preprocessor.Has(kPreprocessorFile) || settings.contains("pretrained_cfg"))) {
    image =
        ReadImagePreprocessing(settings.contains("pretrained_cfg") ? folder : folders.preprocessor,
                               settings["model_type"]);
    if (options.input != nullptr) OverrideImageOptions(*options.input, image);
    settings["image_height"] = image.shape(1);
    settings["image_width"] = image.shape(2);
  } else {
    Require(!settings.contains("num_channels"),
            "{}: expected a {}, which says how to prepare images", path.string(),
            kPreprocessorFile);
  }

  const auto filled = FillArchitecture(folder, settings, options.architecture);
  TrainerConfig proto = filled->proto();
  ModelConfig& network = *proto.mutable_model();
  const bool is_language_model = network.has_generation();
  PublishedModel model{.input = image.has_image() ? kImageLayer : kTextLayer};
  LayerConfig* input = FindLayerNamed(network, model.input);
  if (input == nullptr || FindLayerNamed(network, proto.architecture().features()) == nullptr) {
    filled->FailAt("model", fmt::format("expected a data layer called \"{}\", and a layer that "
                                        "`architecture {{ features: ... }}` names",
                                        model.input));
  }
  if (image.has_image()) {
    if (input->data().shape_size() == 3) image.set_shape(0, input->data().shape(0));
    *input->mutable_data() = image;
  } else {
    CompleteTextLayer(folder, folders, options.input, is_language_model, *input->mutable_data());
    model.tensors[model.input + ".tokenizer"] =
        TensorOfBytes(ReadTokenizerJson(folders.tokenizer.path()));
    ChoosePairTypes(folders.tokenizer, network);
    if (settings.contains("pad_token_id"))
      RequireUnusedPaddingId(folder, network, model.tensors.at(model.input + ".tokenizer"));
    if (FindLayerNamed(network, kEmbeddingLayer) == nullptr && (has_modules || !is_language_model))
      AddSentenceModules(folders.modules, proto.architecture().features(), network, model.tensors);
  }
  if (FindLayerNamed(network, kEmbeddingLayer) != nullptr)
    AddSearchVector(folders.modules, network);
  const bool has_module_head = brings_head && NameEmbeddingAsLogits(network);
  const LayerConfig* logits = FindLayerNamed(network, kLogitsLayer);
  // An adapter with modules of its own makes an embedder of a base that has a head.
  const bool gives_logits =
      has_module_head || (logits != nullptr && !(has_modules && folders.modules.path() != path));
  if (network.output().empty()) network.add_output(gives_logits ? kLogitsLayer : kEmbeddingLayer);
  if (!proto.has_batch_size())
    proto.set_batch_size(image.has_image() ? kImagesInBatch : kTextsInBatch);
  RecordSource(folder, proto);
  if (!image.has_image()) ApplySearchSettings(folders.text, *network.mutable_source(0));
  if (!adapters_head.empty())
    RecordSourceFile(ModelFolder(options.adapter), kHeadSettingsFile, *network.mutable_source(0));

  // The tensors are checked before anything is made in proportion to a size that config.json gives.
  const Graph graph(*std::make_shared<ConfigFile>(filled, proto));
  AtPlace(path.string(), [&] {
    RenameTensors(network.source(0).architecture(), graph, published, model.tensors);
  });
  ListLayersWithParameters(graph, model);
  if (is_language_model) {
    ApplyGenerationSettings(folders.generation, *graph.node(graph.generation()->feed).type().ids,
                            *FindLayerNamed(network, network.generation().from()),
                            *network.mutable_generation());
  } else if (logits != nullptr) {
    AddClassLabels(folder, settings, graph.node(graph.Find(kLogitsLayer)).type(), network,
                   model.tensors);
  }
  model.config = std::make_shared<ConfigFile>(filled, std::move(proto));
  return model;
}

// A graph with the labels could be built only once their names are loaded.
TrainerConfig WithoutLabels(TrainerConfig proto) {
  auto& layers = *proto.mutable_model()->mutable_layer();
  const auto uses_labels = [](const LayerConfig& layer) {
    return layer.name() == kLabelLayer || std::ranges::count(layer.input(), kLabelLayer) > 0;
  };
  layers.erase(std::remove_if(layers.begin(), layers.end(), uses_labels), layers.end());
  return proto;
}

// A model file has the tokenizer and the pooling of its own folder built in.
void AdoptTextSettingsOfAdapter(const ModelFolder& adapter, PublishedModel& model,
                                ModelConfig& network) {
  if (HasTokenizerFiles(adapter.path()))
    model.tensors[model.input + ".tokenizer"] = TensorOfBytes(ReadTokenizerJson(adapter.path()));
  if (!HasSentenceModules(adapter) && !adapter.Has(kSentenceSettingsFile)) return;
  SubwordsConfig& text = *FindLayerNamed(network, kTextLayer)->mutable_data()->mutable_subwords();
  text.clear_prefix();
  text.clear_lower_case();
  for (const LayerConfig& layer : network.layer()) {
    if (layer.has_position()) text.set_max_length(layer.position().max_length());
  }
  ApplyTextSettings(adapter, adapter, text);
  ApplySearchSettings(adapter, *network.mutable_source(0));
  if (!HasSentenceModules(adapter)) return;
  RemoveSentenceModules(network, model.tensors);
  AddSentenceModules(adapter, network.source(0).architecture().features(), network, model.tensors);
  AddSearchVector(adapter, network);
  network.clear_output();
  network.add_output(kEmbeddingLayer);
}

// The weights may be quantised. They pass through untouched, each with its scales.
PublishedModel ReadExportedModel(const std::filesystem::path& path,
                                 const PublishedModelOptions& options) {
  Safetensors file = OpenModelContainer(path);
  Require(file.metadata.contains(kConfigKey),
          "{}: these are only the weights of a model; give the folder that holds them",
          path.string());
  Require(options.architecture.empty(),
          "{}: a model file has its layers, so it takes no architecture", path.string());
  const auto stored = std::make_shared<ConfigFile>(file.metadata.at(kConfigKey),
                                                   path.string() + " (stored config)");
  TrainerConfig proto = stored->proto();
  ModelConfig& network = *proto.mutable_model();
  PublishedModel model{
      .input = FindLayerNamed(network, kImageLayer) != nullptr ? kImageLayer : kTextLayer,
      .tensors = std::move(file.tensors)};
  LayerConfig* input = FindLayerNamed(network, model.input);
  Require(
      network.source_size() == 1 && network.source(0).layer_prefix().empty() && input != nullptr,
      "{}: this model was trained by paddle_lite, but --pretrained, --adapter and --chat_format "
      "need a published one; go on training it with --init_model, or first make it a folder "
      "with `export --format=transformers`",
      path.string());
  Require(std::ranges::none_of(network.layer(), &LayerConfig::has_lora),
          "{}: this model already has an adapter; export its base alone, and give both",
          path.string());
  if (model.input == kTextLayer && !options.adapter.empty())
    AdoptTextSettingsOfAdapter(ModelFolder(options.adapter), model, network);
  const Graph graph(*std::make_shared<ConfigFile>(stored, WithoutLabels(proto)));
  ListLayersWithParameters(graph, model);
  if (graph.generation() && SettingsFolders::Has(options.adapter, kGenerationFile)) {
    GenerationConfig& generation = *network.mutable_generation();
    generation.clear_end_id();
    generation.clear_token_bias();
    ApplyGenerationSettings(ModelFolder(options.adapter),
                            *graph.node(graph.generation()->feed).type().ids,
                            *FindLayerNamed(network, generation.from()), generation);
  }
  DataLayerConfig& data = *input->mutable_data();
  if (model.input == kImageLayer) {
    if (options.input != nullptr) OverrideImageOptions(*options.input, data);
  } else {
    const auto tokenizer = model.tensors.find(model.input + ".tokenizer");
    Require(tokenizer != model.tensors.end(), "{}: the file has no tokenizer", path.string());
    tokenizer->second = tokenizer->second.InMemory();
    if (options.input != nullptr)
      OverrideTextOptions(*options.input, data.subwords().max_length(), data);
  }
  model.config = std::make_shared<ConfigFile>(stored, std::move(proto));
  return model;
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
    SkipPromptInPooling(*FindLayerNamed(network, kTextLayer),
                        Tokenizer(std::string(json.data, json.bytes())), network);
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
