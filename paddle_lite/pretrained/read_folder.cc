// Reads a folder in Hugging Face's layout.

#include <algorithm>

#include "paddle_lite/io/model_container.h"
#include "paddle_lite/pretrained/chat_formats.h"
#include "paddle_lite/pretrained/image_preprocessing.h"
#include "paddle_lite/pretrained/language_model.h"
#include "paddle_lite/pretrained/lora_adapter.h"
#include "paddle_lite/pretrained/model_folder.h"
#include "paddle_lite/pretrained/published_model.h"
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
    if (IsTimmConfig(settings)) {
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

// The labels let `predict` name the classes, and a loss lets `test` and `train` run the model.
void AddClassLabels(const ModelFolder& folder, const Json& settings, const ArgumentType& logits,
                    ModelConfig& model, TensorMap& tensors) {
  const int64_t count = logits.width();
  const Json problem = settings.value("problem_type", Json());
  if (count < 2 || problem == "regression") return;
  const bool has_several = problem == "multi_label_classification";
  LayerConfig& label = AppendLayer(model, kLabelLayer, "data");
  label.mutable_data()->mutable_label()->set_multiple(has_several);
  tensors[fmt::format("{}.vocabulary", kLabelLayer)] = TensorOfBytes(folder.WithJson(
      "config.json", [&](const Json&) { return LabelVocabulary(settings, count); }));
  if (const Json given = settings.value(kThresholdKey, Json()); given.is_number())
    tensors[kThresholdTensor] =
        OwningTensor(ElementType::kF64, {1}, std::vector<double>(1, given.get<double>()));
  if (logits.sequence) {
    TagsConfig& tags = *label.mutable_data()->mutable_tags();
    label.mutable_data()->clear_label();
    tags.set_column("tags");
    tags.set_of(kTextLayer);
    // Another's model may have learned IOB1, in which a span starts with I-.
    tags.set_iob2(settings.value(kTagSchemeKey, Json()) == kIob2Scheme);
    FindLayerNamed(model, kTextLayer)->mutable_data()->mutable_subwords()->set_words(true);
  }
  AppendLayer(model, "loss", has_several ? "sigmoid_cross_entropy" : "softmax_cross_entropy",
              {kLogitsLayer, kLabelLayer});
}

// Returns whether there were any, which means that the sentence modules end in a head.
bool RemoveEmptyHeads(TensorMap& tensors) {
  return std::erase_if(tensors, [](const auto& named) {
           return named.second.size() == 0 &&
                  std::ranges::count(kEmptyHeadTensors, named.first) > 0;
         }) > 0;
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

// RoBERTa's positions start after the padding id, and it gives a token with that id no position.
// The tokenizer is slow to build, so it is asked only about an unusual id.
void RequireUnusedPaddingId(const ModelFolder& folder, const ModelConfig& network,
                            const Tensor& tokenizer) {
  for (const LayerConfig& layer : network.layer()) {
    const int32_t padding_id = layer.position().offset() - 1;
    if (padding_id < 0 || padding_id == 1) continue;
    const std::vector<int32_t> ids = Tokenizer(std::string(tokenizer.view())).EncodeIds("a");
    Require(std::ranges::count(ids, padding_id) == 0,
            "{}: unsupported pad_token_id {}, which the tokenizer puts into texts",
            folder.PathOf("config.json"), padding_id);
  }
}

}  // namespace

PublishedModel ReadPublishedFolder(const std::filesystem::path& path,
                                   const PublishedModelOptions& options) {
  const ModelFolder folder(path);
  Require(folder.Has("config.json"),
          "{}: expected a folder in Hugging Face's layout, with a config.json{}", path.string(),
          folder.Has(kAdapterSettingsFile)
              ? ". This is an adapter: give it as --adapter, beside its base model"
          : folder.Has("model.safetensors")
              ? ". A model that paddle_lite trained is a file: give its model.safetensors as "
                "--model or --init_model, or make such a folder of it with `export "
                "--format=transformers`"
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
      (folders.preprocessor.Has(kPreprocessorFile) || IsTimmConfig(settings))) {
    image = ReadImagePreprocessing(IsTimmConfig(settings) ? folder : folders.preprocessor,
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
  const bool has_module_head = brings_head && FindLayerNamed(network, kLogitsLayer) == nullptr;
  if (has_module_head) AppendLayer(network, kLogitsLayer, "identity", {kEmbeddingLayer});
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
    ApplyGenerationSettings(folders.generation, graph, network);
  } else if (logits != nullptr) {
    AddClassLabels(folder, settings, graph.node(graph.Find(kLogitsLayer)).type(), network,
                   model.tensors);
  }
  model.config = std::make_shared<ConfigFile>(filled, std::move(proto));
  return model;
}

}  // namespace paddle_lite
