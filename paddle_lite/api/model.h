// Testing and predicting.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "paddle_lite/api/config.h"
#include "paddle_lite/api/run_options.h"

namespace paddle_lite {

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

}  // namespace paddle_lite
