// The parts of an exported folder. It is gathered in memory first, so that a refusal leaves nothing
// behind.
#pragma once

#include <map>
#include <string>

#include "base/json.h"
#include "paddle_lite/io/safetensors.h"
#include "paddle_lite/network/executor.h"
#include "paddle_lite/pretrained/exported_model.h"

namespace paddle_lite {

// Each is by the file's path within the folder.
struct FolderFiles {
  std::map<std::string, Json> settings;
  std::map<std::string, std::string> texts;
  std::map<std::string, NamedTensors> tensors;
};

// Whether the parameter is one of those that `lora` adds to a layer.
inline bool BelongsToLora(const Parameter& parameter) {
  return parameter.name.starts_with("lora_");
}

// The node's parameter number `id` in float32, laid out as `rule` says. If the node has LoRA, its
// weight comes with that merged in.
Tensor PublishedTensor(const Network& network, const Node& node, size_t id,
                       const TensorRule& rule = {});

// Appends all of the node's parameters, as `name`.weight and so on.
void AddLayerTensors(const Network& network, const Node& node, const std::string& name,
                     NamedTensors& tensors, const TensorRule& rule = {});

// The tensors of the source's head, or all its others, without the base_prefix.
NamedTensors PublishedTensors(const Network& network, const PublishedSource& source, bool of_head);

// Updates the class, the labels and the problem_type in the source's config.json.
void DescribeHead(const ExportedModel& model, Json& config);

// The tensors of the head of the library's class, in the target's units. Empty if it has none.
NamedTensors HeadTensors(const ExportedModel& model);

// Whether the model was trained on a standardised target. Throws if a float32 linear layer cannot
// undo that.
bool HasStandardizedTarget(const ExportedModel& model);

// Changes `layer`.weight and `layer`.bias, of the last layer, so that it gives the target's units.
void FoldUnitsInto(const ExportedModel& model, const std::string& layer, NamedTensors& tensors);

// Adds modules.json and a folder for each module. Throws if a layer has no such module.
void AddModuleFiles(const ExportedModel& model, FolderFiles& files);

// Adds the length limit, lower-casing, the prompts and the similarity function. Without modules,
// transformers ignores these files, but paddle_lite reads them.
void AddSentenceSettings(const ExportedModel& model, int32_t max_length, FolderFiles& files);

// All of an exported folder but the encoder's and the head's weights: the source's settings as
// training left them, the tokenizer or the image preprocessing, and any sentence modules.
FolderFiles GatherSettings(const ExportedModel& model, const Notice& notice);

struct ModelCard {
  std::string python;  // The lines that load the folder, and leave one answer in `result`.
  std::string markdown;
};

// The README.md. `files` are all the others of the folder that is called `name`.
ModelCard MakeModelCard(const ExportedModel& model, const FolderFiles& files,
                        const std::string& name);

}  // namespace paddle_lite
