// Which part of a network an exported folder holds, and what its library takes that part for.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "paddle_lite/network/executor.h"

namespace paddle_lite {

// The way back from a layer to the published model that it is computed from.
struct PathToSource {
  const PublishedSource* source = nullptr;
  std::string published_layer;  // The last of that model's layers on the way, without its prefix.
  std::vector<const Node*> added;  // The layers after that one which compute anything, in order.
  const Node* input = nullptr;     // The data layer with the text or the image.

  const DataLayerConfig& data() const { return input->config->data(); }
};

struct ExportedModel {
  enum class Kind : uint8_t {
    kFeatures,         // The published model without any head.
    kLanguageModel,    // The published model with its head over the vocabulary.
    kPublishedHead,    // The published model with the classification head that it came with.
    kNewHead,          // One `fc` on top, which is a classification head of the library.
    kSentenceModules,  // Pooling and more on top, which sentence-transformers computes.
  };

  // Ends at `layer`. If that is empty it ends at the model's first output, and throws if any of the
  // network's weights would then be left out.
  static ExportedModel Of(const Network& network, const std::string& layer);

  const ArchitectureConfig& architecture() const { return path.source->architecture(); }
  const std::string& prefix() const { return path.source->layer_prefix(); }
  const SubwordsConfig& document_options() const {
    return (documents ? *documents : path).data().subwords();
  }
  // Whether a config was built around the published model.
  bool is_fine_tuned() const { return !prefix().empty(); }
  bool keeps_head() const { return kind == Kind::kLanguageModel || kind == Kind::kPublishedHead; }
  // Whether the library's class has a head, and so puts the base_prefix before the other tensors.
  bool has_class_with_head() const { return keeps_head() || kind == Kind::kNewHead; }
  // Whether the sentence modules give a classifier's or a regressor's scores, and not an embedding.
  bool ends_in_module_head() const;
  bool reads_images() const { return path.data().has_image() && path.data().shape_size() == 3; }
  // Whether the table of positions is interpolated to the image's size.
  bool has_position_grid() const;

  Network network;
  const Node* output = nullptr;
  PathToSource path;
  Kind kind = Kind::kFeatures;
  const LinearHead* new_head = nullptr;
  // The loss that compares the output with classes or numbers, if there is one.
  const Node* loss = nullptr;
  // If the output is a query tower: the documents' tower, which computes the same of its own input.
  std::optional<PathToSource> documents = {};
};

[[noreturn]] void FailAtUnknownHead(const Node& node);

// Writes the published model, with its present weights, as a folder that its own library opens.
// The layers after it become that library's head, or sentence-transformers' modules; any other
// layer is an error. An adapter of peft has only the LoRA matrices of the published weights. The
// folder must be new or empty, and gets all its files or none. Returns the Python lines that load
// it.
std::string ExportPublishedFolder(const ExportedModel& model, bool as_adapter,
                                  const std::filesystem::path& folder, const Notice& notice);

}  // namespace paddle_lite
