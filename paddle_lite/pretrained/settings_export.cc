// The source's settings, as training left them.

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "base/json.h"
#include "paddle_lite/config/protobuf_text.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/pretrained/chat_formats.h"
#include "paddle_lite/pretrained/folder_files.h"
#include "paddle_lite/pretrained/image_preprocessing.h"
#include "paddle_lite/pretrained/lora_adapter.h"
#include "paddle_lite/pretrained/model_folder.h"
#include "paddle_lite/pretrained/published_model.h"
#include "paddle_lite/text/chat_template.h"

namespace paddle_lite {
namespace {

FolderFiles CopySourceFiles(PublishedSource source) {
  RemoveLocalPaths(source);  // An older model file may have some.
  FolderFiles files;
  for (const PublishedFile& file : source.file()) {
    if (file.name() == kChatTemplateFile || file.name() == kToolTemplateFile) {
      files.texts[file.name()] = file.contents();
      continue;
    }
    const Json contents = TryParseJson(file.contents());
    Require(contents.is_object() && file.name().find('/') == std::string::npos,
            "the model's copy of \"{}\" is damaged", file.name());
    files.settings[file.name()] = contents;
  }
  if (const auto head = files.settings.extract(kHeadSettingsFile))
    files.settings[kConfigFile].update(HeadSettingsOf(head.mapped()));
  return files;
}

// The config may have changed the image's size and preprocessing, so these are written anew.
void AddImageSettings(const ExportedModel& model, FolderFiles& files) {
  const DataLayerConfig& data = model.path.data();
  Json& config = files.settings[kConfigFile];
  if (IsTimmConfig(config)) return UpdateTimmSettings(data, config["pretrained_cfg"]);
  if (model.has_position_grid()) {
    config["image_size"] =
        data.shape(1) == data.shape(2) ? Json(data.shape(1)) : Json({data.shape(1), data.shape(2)});
  }
  files.settings[kPreprocessorFile] = ToPreprocessorSettings(data);
}

// transformers reads only the template, and paddle_lite prefers the format's own file.
void AddChatFormat(const ExportedModel& model, FolderFiles& files) {
  const ChatFormat& format = model.path.data().subwords().chat_format();
  if (!format.has_jinja() && (!format.has_user() || !format.has_assistant())) return;
  const std::string own = ToOneLinePrototxt(format);
  const PublishedSource& source = *model.path.source;
  const ChatFormat original = ChatFormatOfTemplate(source).value_or(ChatFormat());
  if (own == ToOneLinePrototxt(CompleteChatFormat(original, source))) return;
  if (!format.has_jinja()) files.texts[kChatFormatFile] = own + '\n';
  files.texts[kChatTemplateFile] = format.has_jinja() ? format.jinja() : ToJinjaTemplate(format);
  files.texts.erase(kToolTemplateFile);
  if (format.has_tool_jinja()) files.texts[kToolTemplateFile] = format.tool_jinja();
  files.settings.erase(kProcessorTemplateFile);
  files.settings["tokenizer_config.json"].erase("chat_template");
}

// A published language model may have sentence modules too.
std::optional<ExportedModel> FindEmbedderBesideHead(const ExportedModel& model) {
  if (model.kind != ExportedModel::Kind::kLanguageModel ||
      !FindPublishedLayer(model.network.graph, kEmbeddingLayer))
    return std::nullopt;
  return ExportedModel::Of(model.network, kEmbeddingLayer);
}

void AddTextSettings(const ExportedModel& model, const Notice& notice, FolderFiles& files) {
  const Node& input = *model.path.input;
  NamedTensors learned;
  if (input.encoder != nullptr) input.encoder->Save("", learned);
  Require(model.path.data().has_subwords() && !learned.empty(),
          "{}: expected `subwords` or an image", input.place);
  files.texts["tokenizer.json"] = learned[0].second.view();

  const SubwordsConfig& subwords = model.path.data().subwords();
  const int32_t documents_length = model.document_options().max_length();
  const int32_t max_length = std::max(subwords.max_length(), documents_length);
  if (subwords.max_length() != documents_length)
    notice(fmt::format("the folder has one max_length for queries and documents: {}", max_length));
  files.settings["tokenizer_config.json"]["model_max_length"] = max_length;
  if (!subwords.pair_types())
    files.settings["tokenizer_config.json"]["model_input_names"] = {"input_ids", "attention_mask"};
  // In a language model's folder, this would also split the tokens of its chat template.
  if (subwords.has_special_tokens() && model.kind != ExportedModel::Kind::kLanguageModel)
    files.settings["tokenizer_config.json"]["split_special_tokens"] = !subwords.special_tokens();
  AddSentenceSettings(FindEmbedderBesideHead(model).value_or(model), max_length, files);
  AddChatFormat(model, files);
}

// As the config spelled it: 0.7, and not the 0.699999988 that the float holds.
double ShortestDecimal(float value) { return ParseJson(JsonNumber(value)); }

void AddTokenRules(const GenerationConfig& generation, Json& settings) {
  if (generation.has_no_repeat_ngram_size())
    settings["no_repeat_ngram_size"] = generation.no_repeat_ngram_size();
  if (generation.has_min_new_tokens()) settings["min_new_tokens"] = generation.min_new_tokens();
  if (generation.has_min_length()) settings["min_length"] = generation.min_length();
  for (const char* key :
       {"suppress_tokens", "begin_suppress_tokens", "bad_words_ids", "sequence_bias"})
    settings.erase(key);
  for (const TokenBias& rule : generation.token_bias()) {
    const std::vector ids(rule.id().begin(), rule.id().end());
    const bool forbids = std::isinf(rule.bias());
    if (forbids && ids.size() == 1) {
      settings[rule.only_first() ? "begin_suppress_tokens" : "suppress_tokens"].push_back(ids[0]);
      continue;
    }
    Require(!rule.only_first(),
            "transformers can apply a token_bias with only_first only if it forbids a single id");
    if (forbids) {
      settings["bad_words_ids"].push_back(ids);
    } else {
      settings["sequence_bias"].push_back(Json::array({ids, ShortestDecimal(rule.bias())}));
    }
  }
}

// The chat format or the config may have changed where a text ends, and how it is sampled.
void AddGenerationSettings(const Graph& graph, Json& settings) {
  const GenerationConfig& generation = graph.config().proto().model().generation();
  if (settings.is_null()) settings = Json::object();
  settings.erase("_from_model_config");
  if (const auto& ids = generation.end_id(); !ids.empty())
    settings["eos_token_id"] = std::vector(ids.begin(), ids.end());
  if (generation.has_repetition_penalty())
    settings["repetition_penalty"] = ShortestDecimal(generation.repetition_penalty());
  AddTokenRules(generation, settings);
  const SamplingIdConfig& sampling =
      graph.node(graph.Find(generation.from())).config->sampling_id();
  settings["do_sample"] = sampling.temperature() > 0;
  if (sampling.temperature() <= 0) return;
  settings["temperature"] = ShortestDecimal(sampling.temperature());
  settings["top_k"] = sampling.top_k();
  settings["top_p"] = ShortestDecimal(sampling.top_p());
  if (generation.min_p() > 0) settings["min_p"] = ShortestDecimal(generation.min_p());
}

}  // namespace

FolderFiles GatherSettings(const ExportedModel& model, const Notice& notice) {
  FolderFiles files = CopySourceFiles(*model.path.source);
  Json& config = files.settings[kConfigFile];
  for (const char* key : {"dtype", "torch_dtype"}) {
    if (config.contains(key)) config[key] = "float32";
  }
  DescribeHead(model, config);
  if (model.kind == ExportedModel::Kind::kSentenceModules) AddModuleFiles(model, files);
  if (const auto embedder = FindEmbedderBesideHead(model)) AddModuleFiles(*embedder, files);
  if (model.reads_images()) {
    AddImageSettings(model, files);
  } else {
    AddTextSettings(model, notice, files);
  }
  if (model.kind == ExportedModel::Kind::kLanguageModel)
    AddGenerationSettings(model.network.graph, files.settings[kGenerationFile]);
  return files;
}

}  // namespace paddle_lite
