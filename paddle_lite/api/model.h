// A trained model, and its operations on files: save, export, test, predict and search.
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
#include "paddle_lite/api/pimpl_pointer.h"
#include "paddle_lite/api/run_options.h"

namespace paddle_lite {

struct Evaluation {
  int64_t samples = 0;
  double loss = 0;  // The mean over all the data.
  std::vector<std::pair<std::string, double>> metrics;
  std::string data = "test";  // The data set that was measured: "test", "validation" or "train".
};

struct PredictOptions {
  std::string input;                     // A comma-separated list of files.
  std::vector<std::string> layers = {};  // By default, the model's outputs.
  int batch_size = 0;                    // By default, the config's.
  int k = 3;  // How many of the top labels a classifier gives for each sample.
};

struct NearestOptions {
  std::string input;  // The queries, as a comma-separated list of files.
  // The candidates, as a comma-separated list of files. By default, the whole vocabulary of the
  // candidates' layer.
  std::string candidates = {};
  // The layer that embeds the queries and then, if it differs, the one that embeds the candidates.
  // By default, the two towers of a two-tower loss, or else VectorLayer().
  std::vector<std::string> layers = {};
  int k = 10;
};

struct Neighbor {
  int64_t index = 0;  // The candidate's row in its files, or its id in the vocabulary.
  std::string name;
  float score = 0;  // The dot product, which for unit vectors is the cosine.
};

// The type of the weights in a saved file.
enum class Precision : uint8_t { kFloat32, kFloat16 };

struct ModelState;

// A network with its weights. It is immutable, copies are cheap, and any number of threads may use
// it at once. To run it on data in memory, make a Predictor.
class Model {
 public:
  // Reads the whole file, which may then be changed or removed.
  // `path` may also be a folder with a published model, in Hugging Face's layout.
  static Model Load(const std::filesystem::path& path, const RunOptions& run = {});
  // Takes only the weights from `weights`, which may be a PyTorch state_dict saved as safetensors.
  static Model Load(const Config& config, const std::filesystem::path& weights,
                    const RunOptions& run = {});
  // Loads a model file from memory. The bytes are not needed afterwards.
  static Model FromBytes(std::span<const std::byte> bytes, const RunOptions& run = {});

  explicit Model(std::shared_ptr<const ModelState> state);
  const ModelState& state() const { return *state_; }

  void Save(const std::filesystem::path& path, Precision precision = Precision::kFloat32) const;
  // Writes an ONNX graph whose outputs are the named layers or, by default, the model's outputs.
  void ExportOnnx(const std::filesystem::path& path,
                  const std::vector<std::string>& layers = {}) const;
  // Writes the network as a config, with one line for each layer.
  void ExportConfig(const std::filesystem::path& path) const;
  // Writes a published or fine-tuned model as a folder that transformers, sentence-transformers or
  // timm opens. It ends at `layer`, or by default at the first output.
  void ExportTransformers(const std::filesystem::path& folder, const std::string& layer = "") const;

  // Measures the loss and the metrics. `data` is a comma-separated list of files; if it is empty,
  // the config's test_data is used. A batch_size of 0 means the config's.
  Evaluation Test(const std::string& data, int batch_size = 0) const;

  // Both return the number of samples. The file's ending picks its format: .jsonl, .csv, .npy or
  // .safetensors. A stream gets JSON Lines.
  int64_t Predict(const PredictOptions& options, const std::filesystem::path& output) const;
  int64_t Predict(const PredictOptions& options, std::ostream& output) const;

  // The name of the layer whose output is a sample's embedding: the query tower, or the layer
  // before a classifier's logits.
  std::string VectorLayer() const;

  // Calls `on_query` with each query's best candidates, best first. The search is exact.
  int64_t Nearest(const NearestOptions& options,
                  const std::function<void(const std::vector<Neighbor>&)>& on_query) const;

  // Writes a layer's embedding of every entry in its vocabulary, and returns how many there are.
  // The file is .npy, with the names in a .names.txt file beside it, or word2vec's text format
  // (.vec or .txt). `layer` defaults to the one that Nearest uses for candidates.
  int64_t ExportVectors(const std::filesystem::path& output, const std::string& layer = "") const;

 private:
  PimplPointer<std::shared_ptr<const ModelState>> state_;
};

}  // namespace paddle_lite
