#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "paddle_lite/config/config_file.h"
#include "paddle_lite/network/graph.h"
#include "paddle_lite/pretrained/model_folder.h"
#include "paddle_lite/types/config_options.h"

namespace paddle_lite {

// The names of a published model's layers that users rely on.
inline constexpr const char* kTextLayer = "text";
inline constexpr const char* kImageLayer = "image";
inline constexpr const char* kEmbeddingLayer = "embedding";
inline constexpr const char* kLogitsLayer = "logits";
inline constexpr const char* kLabelLayer = "label";
// A template's repeated blocks have this name, followed by their number.
inline constexpr std::string_view kBlocksPrefix = "blocks.";
// The embedding in the form whose dot products give the model's own measure of similarity.
inline constexpr const char* kSearchLayer = "search_vector";

// The node of that name, if the graph is a published model as it came and has such a layer.
std::optional<int> FindPublishedLayer(const Graph& graph, const std::string& name);

// Whether the path is a folder or a name on the hub, and so not a model file of ours.
bool IsPublishedModel(const std::filesystem::path& path);

struct PublishedModelOptions {
  std::filesystem::path architecture;  // A template in place of the usual one.
  // The options of a config's own data layer, which override the model's preprocessing.
  const DataLayerConfig* input = nullptr;
  std::string chat_format = {};        // A built-in format's name, or a file.
  std::filesystem::path adapter = {};  // A folder with a LoRA adapter of peft.
  const LoraConfig* lora = nullptr;    // New LoRA matrices to train, if there is no adapter.
};

// A published model, translated into ordinary layers and their tensors.
struct PublishedModel {
  // Throws if anything in the folder would make the result differ from the model's own library.
  // `path` may also be a model file that was exported from such a folder.
  static PublishedModel Read(const std::filesystem::path& path,
                             const PublishedModelOptions& given = {});

  const ModelConfig& network() const { return config->proto().model(); }
  const ArchitectureConfig& architecture() const { return network().source(0).architecture(); }

  std::shared_ptr<const ConfigFile> config;
  std::string input;  // kTextLayer or kImageLayer.
  // As a model file of ours would hold them, with the tokenizer and the names of the labels.
  TensorMap tensors;
  std::set<std::string> layers_with_parameters;
  // The published name and the weight's shape of each layer that LoRA can adapt, by our name.
  std::map<std::string, std::pair<std::string, Shape>> adaptable_layers;
};

// Replaces each `pretrained` layer by its model's own layers, whose names get that layer's name in
// front. The result carries their tensors, for training to start from. A config without such a
// layer is returned as it is.
std::shared_ptr<const ConfigFile> InsertPublishedModels(std::shared_ptr<const ConfigFile> config,
                                                        const ConfigOptions& options);

// An architecture is a template: a config whose parameters are filled from a model's config.json.
// This fills one from `settings`, which is config.json with the values that are derived from the
// other files. The template is the file `own_template` if that is given, or else the folder's
// architecture.prototxt, or else the built-in one for the model's type.
std::shared_ptr<const ConfigFile> FillArchitecture(const ModelFolder& folder, const Json& settings,
                                                   std::filesystem::path own_template);

// PublishedModel::Read starts with one of these two, and then adds the chat format and any LoRA.
PublishedModel ReadPublishedFolder(const std::filesystem::path& path,
                                   const PublishedModelOptions& options);
PublishedModel ReadExportedModel(const std::filesystem::path& path,
                                 const PublishedModelOptions& options);
// Fills in the model's layers_with_parameters and adaptable_layers.
void ListLayersWithParameters(const Graph& graph, PublishedModel& model);
LayerConfig* FindLayerNamed(ModelConfig& model, const std::string& name);  // Null if there is none.
LayerConfig& AppendLayer(ModelConfig& model, const std::string& name, const std::string& type,
                         std::initializer_list<std::string> inputs = {});

}  // namespace paddle_lite
