// The model file: docs/files.md describes it.
#pragma once

#include <filesystem>
#include <optional>

#include "paddle_lite/config/config_file.h"
#include "paddle_lite/files/safetensors.h"
#include "paddle_lite/network/weights.h"
#include "paddle_lite/paddle_lite.h"

namespace paddle_lite {

inline constexpr int kFormatVersion = 1;

// Refuses, leaving any earlier file as it was, if a weight is not finite.
void WriteModelFile(const std::filesystem::path& path, const Graph& graph, const Weights& weights,
                    Backend& backend);

// A model file whose checksum holds, or bare weights.
class ModelFile {
 public:
  explicit ModelFile(const std::filesystem::path& path);

  // Throws for bare weights.
  std::shared_ptr<const ConfigFile> ReadConfig() const;

  // What a data layer learned: its vocabulary, or its means.
  bool HasLearned(const std::string& layer) const;
  void LoadLearned(const LayerConfig& layer, Encoder& encoder) const;

  // Copies in the parameters that the file has, and initialises the others, unless `complete`
  // makes that an error. A tensor of another shape is always one.
  LoadReport LoadWeights(const Graph& graph, Weights& weights, Backend& backend, uint64_t seed,
                         bool complete) const;

 private:
  Safetensors file_;
};

}  // namespace paddle_lite
