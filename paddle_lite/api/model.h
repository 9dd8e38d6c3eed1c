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
#include <string_view>
#include <vector>

#include "paddle_lite/api/config.h"
#include "paddle_lite/api/pimpl_pointer.h"
#include "paddle_lite/types/model_options.h"
#include "paddle_lite/types/prediction.h"
#include "paddle_lite/types/run_options.h"
#include "paddle_lite/types/training.h"

namespace paddle_lite {

class Index;
class Model;

struct NearestOptions {
  std::string input;  // The queries, as a comma-separated list of files.
  // The candidates, as a comma-separated list of files. By default, the whole vocabulary of the
  // candidates' layer.
  std::string candidates = {};
  // The layer that embeds the queries and then, if it differs, the one that embeds the candidates.
  // By default, the two towers of a two-tower loss, or else VectorLayer().
  std::vector<std::string> layers = {};
  int k = 10;
  // Columns of the queries to copy. Before each query's candidates, `on_kept` gets them as the
  // members of a JSON object, such as `"id":"007"`, exactly as they were written.
  std::vector<std::string> keep = {};
  std::function<void(const std::string&)> on_kept = {};
  // Files with a user and an item in each row. A user is not given those items.
  std::string exclude = {};
  // Searches this, in place of `candidates`. The next two are as in SearchOptions.
  const Index* index = nullptr;
  bool exact = false;
  int ef = 0;
  // A cross-encoder, which scores the query's text with each of its `rerank_top` best candidates'
  // names. The best by that score are given, with its sigmoid.
  const Model* reranker = nullptr;
  int rerank_top = 50;
};

struct Neighbor {
  int64_t index = 0;  // The candidate's row in its files, or its id in the vocabulary.
  std::string name;
  float score = 0;            // The dot product, which for unit vectors is the cosine.
  bool is_truncated = false;  // Whether the reranker cut the pair to its max_length.
};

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
  // `path` is a folder with a published model, or a model file that was exported from one.
  static Model LoadPublished(const std::filesystem::path& path, const PublishedOptions& options,
                             const RunOptions& run = {});
  // Loads a model file from memory. The bytes are not needed afterwards.
  static Model FromBytes(std::span<const std::byte> bytes, const RunOptions& run = {});

  explicit Model(std::shared_ptr<const ModelState> state);
  const ModelState& state() const { return *state_; }
  const std::shared_ptr<const ModelState>& shared_state() const { return state_.checked(); }

  void Save(const std::filesystem::path& path, Precision precision = Precision::kFloat32) const;
  // Writes an ONNX graph whose outputs are the named layers or, by default, the model's outputs.
  void ExportOnnx(const std::filesystem::path& path,
                  const std::vector<std::string>& layers = {}) const;

  // Measures the loss and the metrics. `data` is a comma-separated list of files; if it is empty,
  // the config's test_data is used. A batch_size of 0 means the config's. `exclude` is as in
  // NearestOptions.
  Evaluation Test(const std::string& data, int batch_size = 0,
                  const std::string& exclude = "") const;

  // Both return the number of samples. The file's ending picks its format: .jsonl, .csv, .npy or
  // .safetensors. It never replaces a model, a checkpoint, an index or a config. A stream gets JSON
  // Lines.
  int64_t Predict(const PredictOptions& options, const std::filesystem::path& output) const;
  int64_t Predict(const PredictOptions& options, std::ostream& output) const;

  // The name of the layer whose output is a sample's embedding: the query tower, or the layer
  // before a classifier's logits.
  std::string VectorLayer() const;
  // The same, but a published model's embedding is as its own library gives it, which is not always
  // at unit length.
  std::string EmbeddingLayer() const;
  // The layers that a search uses. `layers` is as in NearestOptions.
  SearchLayerNames SearchLayers(const std::vector<std::string>& layers = {}) const;

  // The prompts that a search uses. Both are empty unless this is a published text model.
  SearchPrompts Prompts() const;
  // The same weights, with `prompt` in front of each text in place of the model's default prompt.
  // Only a published text model takes one that is not empty.
  Model WithPrompt(const std::string& prompt) const;

  // Whether a Generator can be made of it.
  bool can_generate() const;
  // Cuts a text as the model's first `subwords` layer does, but with no prefix and no max_length.
  std::vector<TextToken> Tokenize(std::string_view text, bool add_special_tokens = true) const;

  // Calls `on_query` with each query's best candidates, best first.
  int64_t Nearest(const NearestOptions& options,
                  const std::function<void(const std::vector<Neighbor>&)>& on_query) const;

 private:
  PimplPointer<std::shared_ptr<const ModelState>> state_;
};

}  // namespace paddle_lite
