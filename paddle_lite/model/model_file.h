// Opening a model file, and what its reader and its writer agree on. docs/format.md describes the
// format.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "paddle_lite/config/config_file.h"
#include "paddle_lite/io/model_container.h"
#include "paddle_lite/io/safetensors.h"
#include "paddle_lite/network/graph.h"
#include "paddle_lite/network/weights.h"
#include "paddle_lite/types/model_options.h"

namespace paddle_lite {

// The names of the tensors that a checkpoint has besides its model's begin with this.
inline constexpr std::string_view kCheckpointPrefix = "checkpoint/";
inline bool BelongsToCheckpoint(std::string_view name) {
  return name.starts_with(kCheckpointPrefix);
}

// The config as text, as a model file stores it: without local paths, trials and checkpoint
// settings.
std::string StoredConfig(TrainerConfig config);

// Some tensors, such as sinusoidal positions, are not stored but computed when a model is loaded.
// This adds one's bytes to `total`, and limits that, so that a small file cannot ask for a huge
// amount of memory.
void CountComputedTensor(const GraphParameter& parameter, int64_t file_bytes, int64_t& total);

// A model file whose checksum has been verified, or bare weights: a safetensors file with no
// config, such as a PyTorch state_dict. weight_loading.h reads the weights from it.
class ModelFile {
 public:
  // Leaves the weights on disk, so they are reached through Tensor::Read and not `data`.
  // A folder with a published model is read as the file that exporting it would give.
  explicit ModelFile(const std::filesystem::path& path);
  ModelFile(const std::filesystem::path& path, const PublishedOptions& options);
  explicit ModelFile(Safetensors file);
  // What the file of a live model would hold, in memory. Its vocabularies point into the graph's.
  static ModelFile Of(const Graph& graph, const Weights& weights, Backend& backend);
  // The weights and tokenizers that the config's `pretrained` layers bring, as bare weights.
  static ModelFile PublishedIn(const ConfigFile& config);

  // Takes from `other` the tensors whose names this file lacks.
  void FillFrom(const ModelFile& other);

  const Safetensors& contents() const { return file_; }
  bool has_config() const;
  // Throws if the file holds bare weights.
  std::shared_ptr<const ConfigFile> ReadConfig() const;

  // Whether the file has what that data layer learned in training: a vocabulary, or column means.
  bool HasLearned(const std::string& layer) const;
  void LoadLearned(const LayerConfig& layer, Encoder& encoder) const;
  // An encoder for each of the config's data layers, loaded with what it learned.
  Encoders LoadEncoders(const ConfigFile& config) const;
  std::optional<double> LoadDecisionThreshold() const;
  Familiarity LoadFamiliarity() const;

 private:
  // The `data` block of the stored config's layer of that name. Null if it has no such layer.
  const DataLayerConfig* FindStoredData(const std::string& layer) const;

  Safetensors file_;
  // Filled on first use, so that the config is not parsed again for each data layer.
  mutable std::map<std::string, DataLayerConfig> stored_data_;
};

}  // namespace paddle_lite
