// The model file: docs/format.md describes it.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>

#include "paddle_lite/config/config_file.h"
#include "paddle_lite/io/safetensors.h"
#include "paddle_lite/network/weights.h"
#include "paddle_lite/paddle_lite.h"

namespace paddle_lite {

inline constexpr int kFormatVersion = 1;

// What a checkpoint holds besides its model.
struct ModelExtras {
  NamedMatrices matrices;  // Of floats, on the model's device. They are stored flat.
  NamedTensors tensors;
};

// Counts of ids, as an initial model had them and as they are now.
using GrownCounts = std::set<std::pair<int64_t, int64_t>>;

// Refuses, leaving any earlier file as it was, if a weight is not finite in that precision.
void WriteModelFile(const std::filesystem::path& path, const Graph& graph, const Weights& weights,
                    Backend& backend, Precision precision = Precision::kFloat32,
                    const ModelExtras& extras = {});

// The config as a model file holds it.
std::string StoredConfig(TrainerConfig config);

// Converts a tensor of floats into the first values of `to`.
void CopyTensor(const Tensor& tensor, const Matrix& to, Backend& backend);

// A model file whose checksum holds, or bare weights.
class ModelFile {
 public:
  explicit ModelFile(const std::filesystem::path& path) : ModelFile(Safetensors::Open(path)) {}
  explicit ModelFile(Safetensors file);
  // What a model's file would hold, in memory. Its vocabularies view the graph's.
  static ModelFile Of(const Graph& graph, const Weights& weights, Backend& backend);

  const Safetensors& contents() const { return file_; }
  bool has_config() const;
  // Throws for bare weights.
  std::shared_ptr<const ConfigFile> ReadConfig() const;

  // What a data layer learned: its vocabulary, or its means.
  bool HasLearned(const std::string& layer) const;
  void LoadLearned(const LayerConfig& layer, Encoder& encoder) const;
  // Those of all the data layers.
  Encoders LoadEncoders(const ConfigFile& config) const;

  // Copies in the parameters that the file has, and initialises the others, unless `complete`
  // makes that an error. A tensor of another shape is always one, unless its first axis has
  // `grown`.
  LoadReport LoadWeights(const Graph& graph, Weights& weights, Backend& backend, uint64_t seed,
                         bool complete, const GrownCounts& grown = {}) const;

  // All the weights, only to be read: large tensors stay where they are mapped, and float16 tables
  // stay float16.
  Weights ServeWeights(const Graph& graph, Backend& backend, uint64_t seed) const;

 private:
  // The parameter's name in the file, if it is there; it then has the right shape. If it is not,
  // `required` makes that an error, unless nothing that is predicted depends on it.
  std::optional<std::string> FindTensor(const Graph& graph, size_t parameter, bool required,
                                        const GrownCounts& grown = {}) const;
  // The `data` block of the stored config's layer of that name. Null if it has no such layer.
  const DataLayerConfig* FindStoredData(const std::string& layer) const;

  Safetensors file_;
  // Filled on first use, so that the config is not parsed again for each data layer.
  mutable std::map<std::string, DataLayerConfig> stored_data_;
};

}  // namespace paddle_lite
