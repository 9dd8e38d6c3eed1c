// Reads a model file that was exported from a published model, as if it were that model.

#include <algorithm>

#include "paddle_lite/io/model_container.h"
#include "paddle_lite/pretrained/image_preprocessing.h"
#include "paddle_lite/pretrained/language_model.h"
#include "paddle_lite/pretrained/model_folder.h"
#include "paddle_lite/pretrained/published_model.h"
#include "paddle_lite/pretrained/sentence_modules.h"
#include "paddle_lite/pretrained/text_rules.h"
#include "paddle_lite/text/tokenizer_files.h"

namespace paddle_lite {
namespace {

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

}  // namespace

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
  if (graph.generation() && !options.adapter.empty() &&
      ModelFolder(options.adapter).Has(kGenerationFile)) {
    network.mutable_generation()->clear_end_id();
    network.mutable_generation()->clear_token_bias();
    ApplyGenerationSettings(ModelFolder(options.adapter), graph, network);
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

}  // namespace paddle_lite
