// A trained network, and what it does with files.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "paddle_lite/api/config.h"
#include "paddle_lite/api/run_options.h"
#include "paddle_lite/api/handle.h"

namespace paddle_lite {

struct Evaluation {
  int64_t samples = 0;
  double loss = 0;  // The mean over all the data.
  std::vector<std::pair<std::string, double>> metrics;
  std::string data = "test";  // Or, in training, "validation" or "train".
};

struct PredictOptions {
  std::string input;                     // Files, joined by commas.
  std::vector<std::string> layers = {};  // By default, the model's outputs.
  int batch_size = 0;                    // By default, the config's.
  int k = 3;  // How many labels are given for each sample, where they have names.
};

struct NearestOptions {
  std::string input;  // The queries: files, joined by commas.
  // Likewise. By default, every word, name or id that the candidates' layer knows.
  std::string candidates = {};
  // The layer that gives the queries' vectors, and then the candidates' if that is another. By
  // default the two inputs of a loss on two towers, or else the first layer that suits.
  std::vector<std::string> layers = {};
  int k = 10;
};

struct Neighbor {
  int64_t index = 0;  // The candidate's sample in its files, or its id.
  std::string name;
  float score = 0;  // The dot product, which for unit vectors is the cosine.
};

// How a file stores weights.
enum class Precision : uint8_t { kFloat32, kFloat16 };

struct ModelState;

// A network with its weights. It never changes, copies are cheap, and any number of threads may use
// it at once. A Predictor runs it on data in memory.
class Model {
 public:
  // Large tensors stay in the file, which is mapped: replace it by renaming, not by overwriting.
  static Model Load(const std::filesystem::path& path, const RunOptions& run = {});
  // Takes only the weights from `weights`, which may be a PyTorch state_dict saved as safetensors.
  static Model Load(const Config& config, const std::filesystem::path& weights,
                    const RunOptions& run = {});
  // From the bytes of a model file, which are not needed afterwards.
  static Model FromBytes(std::span<const std::byte> bytes, const RunOptions& run = {});

  explicit Model(std::shared_ptr<const ModelState> state);
  const ModelState& state() const { return *state_; }

  void Save(const std::filesystem::path& path, Precision precision = Precision::kFloat32) const;
  // Writes the named layers as they are, or else the model's outputs, with all that they need.
  void ExportOnnx(const std::filesystem::path& path,
                  const std::vector<std::string>& layers = {}) const;

  // `data` is files, joined by commas. A batch_size of 0 means the config's.
  Evaluation Test(const std::string& data, int batch_size = 0) const;

  // Each returns the number of samples. A file's ending picks its format: .safetensors, .npy, .csv,
  // or else JSON Lines, which is also what a stream gets.
  int64_t Predict(const PredictOptions& options, const std::filesystem::path& output) const;
  int64_t Predict(const PredictOptions& options, std::ostream& output) const;

  // The layer that embeds a sample: the queries' tower, or a classifier's layer before its logits.
  std::string VectorLayer() const;

  // Calls `on_query` with each query's best candidates, best first. The search is exact.
  int64_t Nearest(const NearestOptions& options,
                  const std::function<void(const std::vector<Neighbor>&)>& on_query) const;

  // Writes a layer's vector for every word, name or id that it knows, and returns how many: to
  // .npy, with the names in a .names.txt file beside it, or to word2vec's text format (.vec, .txt).
  // `layer` defaults to Nearest's candidates.
  int64_t ExportVectors(const std::filesystem::path& output, const std::string& layer = "") const;

 private:
  Handle<std::shared_ptr<const ModelState>> state_;
};

}  // namespace paddle_lite
