// The public API. Every failure is a paddle_lite::Error; the library neither prints nor exits.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cuda/gpu_options.h"
#include "math/error.h"

namespace paddle_lite {

struct RunOptions {
  int threads = 0;    // 0 means the cores that this process may use.
  uint64_t seed = 1;  // Of first weights, shuffling, dropout and sampling.
  bool use_gpu = false;
  GpuOptions gpu = {};
  // How files of text are read, as it would stand in the config's train_data: `decimal_comma:
  // true`.
  std::string data_options = {};
  // Told of what was passed over or filled in while reading data. It is called on the caller's
  // thread.
  std::function<void(const std::string&)> on_notice = {};
};

class ConfigFile;

// A parsed config file. Copies are cheap.
class Config {
 public:
  static Config Load(const std::filesystem::path& path);
  // Errors name `origin` as the file, and relative data paths start at its folder.
  static Config Parse(std::string text, const std::filesystem::path& origin = "config");

  const ConfigFile& file() const { return *file_; }

 private:
  explicit Config(std::shared_ptr<const ConfigFile> file) : file_(std::move(file)) {}

  std::shared_ptr<const ConfigFile> file_;
};

// ---- Testing and predicting

struct Evaluation {
  int64_t samples = 0;
  double loss = 0;  // The mean over all the data.
  std::vector<std::pair<std::string, double>> metrics;
  std::string data = "test";  // Or, in training, "validation" or "train".
};

struct PredictOptions {
  std::string input;                // Files, joined by commas.
  std::vector<std::string> layers;  // By default, the model's outputs.
  int batch_size = 0;               // By default, the config's.
  int k = 3;  // How many labels are given for each sample, where they have names.
};

struct NearestOptions {
  std::string input;  // The queries: files, joined by commas.
  // Likewise. By default, every word, name or id that the candidates' layer knows.
  std::string candidates;
  // The layer that gives the queries' vectors, and then the candidates' if that is another. By
  // default the two inputs of a loss on two towers, or else the first layer that suits.
  std::vector<std::string> layers;
  int k = 10;
};

struct Neighbor {
  int64_t index = 0;  // The candidate's sample in its files, or its id.
  std::string name;
  float score = 0;  // The dot product, which for unit vectors is the cosine.
};

struct ModelState;

// A network with its weights. One thread uses it at a time.
class Model {
 public:
  static Model Load(const std::filesystem::path& path, const RunOptions& run = {});
  // Takes only the weights from `weights`, which may be a PyTorch state_dict saved as safetensors.
  static Model Load(const Config& config, const std::filesystem::path& weights,
                    const RunOptions& run = {});

  explicit Model(std::shared_ptr<ModelState> state) : state_(std::move(state)) {}

  void Save(const std::filesystem::path& path) const;

  // `data` is files, joined by commas. A batch_size of 0 means the config's.
  Evaluation Test(const std::string& data, int batch_size = 0);

  // Each returns the number of samples. A file's ending picks its format: .safetensors, .npy, .csv,
  // or else JSON Lines, which is also what a stream gets.
  int64_t Predict(const PredictOptions& options, const std::filesystem::path& output);
  int64_t Predict(const PredictOptions& options, std::ostream& output);

  // Calls `on_query` with each query's best candidates, best first. The search is exact.
  int64_t Nearest(const NearestOptions& options,
                  const std::function<void(const std::vector<Neighbor>&)>& on_query);

  // Writes a layer's vector for every word, name or id that it knows, and returns how many: to
  // .npy, with the names in a .names.txt file beside it, or to word2vec's text format (.vec, .txt).
  // `layer` defaults to Nearest's candidates.
  int64_t ExportVectors(const std::filesystem::path& output, const std::string& layer = "");

 private:
  std::shared_ptr<ModelState> state_;
};

// ---- Training

struct TrainProgress {
  int pass = 0;  // From 1.
  int passes = 0;
  int64_t step = 0;  // How many are done.
  int64_t steps = 0;
  int64_t samples = 0;  // In all the steps done.
  double loss = 0;      // The mean over this pass so far.
  double learning_rate = 0;
  double seconds = 0;  // Since the first step.
};

// Which tensors an initial model gave.
struct LoadReport {
  std::vector<std::string> loaded;
  std::vector<std::string> left;    // Parameters that the file lacks.
  std::vector<std::string> unused;  // Tensors that the network lacks.
};

struct TrainOptions {
  // These replace the config's, if set. Files are joined by commas.
  std::string train_data;
  std::string test_data;
  std::optional<int> num_passes;
  int batch_size = 0;

  std::filesystem::path init_model;  // A model, or bare weights, to start from.
  std::filesystem::path save_dir;    // If set, gets model.safetensors and metrics.jsonl.

  std::function<void(const LoadReport&)> on_init_model;
  std::function<void(const TrainProgress&)> on_progress;  // About ten times a second.
  std::function<void(const TrainProgress&, const std::optional<Evaluation>&)> on_pass;
};

struct TrainResult {
  Model model;
  Evaluation
      evaluation;  // On the test data, or else the validation share, or else the training data.
  int pass = 0;    // The one whose weights the model has: with early stopping, the best.
};

TrainResult Train(const Config& config, const TrainOptions& options, const RunOptions& run = {});

// ---- Inspecting

struct LayerSummary {
  std::string name;
  std::string type;
  std::vector<std::string> inputs;
  std::vector<int64_t> shape;  // Of one sample or step.
  std::string output;          // In words: "[128]", "sequence of id 0 to 9".
  int64_t parameters = 0;      // A shared parameter counts for the layer that owns it.
};

// Checks the whole config, and lists its layers in the order they run. Sizes that depend on data
// are learned from `train_data`, or else from the config's; without either, they have stand-ins.
std::vector<LayerSummary> Summarize(const Config& config, const std::string& train_data = "",
                                    const RunOptions& run = {});

// The first `count` training samples as the network will see them: for each, every data layer's
// name and values, in words.
using SampleView = std::vector<std::pair<std::string, std::string>>;
std::vector<SampleView> ShowSamples(const Config& config, int count,
                                    const std::string& train_data = "", const RunOptions& run = {});

struct GradientCheck {
  std::string name;  // Of a parameter or a data layer.
  double error = 0;  // The worst found, as a share of the gradient's largest element.
  bool passed = false;
};

// Compares backward with finite differences, on a small random batch.
std::vector<GradientCheck> CheckGradients(const Config& config, const RunOptions& run = {});

struct TimeOptions {
  enum class Mode : uint8_t { kTrain, kPredict };

  Mode mode = Mode::kTrain;
  int batch_size = 0;  // By default, the config's.
  int sequence_length = 32;
  double seconds = 3;
};

struct Timing {
  double step_ms = 0;
  int batch_size = 0;
  int threads = 0;
  // Each layer's share of a step, and those of "(input)" and "(update)".
  std::vector<std::pair<std::string, double>> shares;
};

// The median time of a step, on random batches that are already in memory.
Timing Time(const Config& config, const TimeOptions& options, const RunOptions& run = {});

struct OptionInfo {
  std::string name;  // "size", "lookup.pool"
  std::string type;
  std::string default_value;
  std::string help;
};

struct LayerTypeInfo {
  std::string type;
  std::string help;
  std::vector<OptionInfo> options;
  std::string example;
};

std::vector<std::string> LayerTypes();
LayerTypeInfo DescribeLayerType(const std::string& type);

}  // namespace paddle_lite
