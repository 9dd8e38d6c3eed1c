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
#include <utility>
#include <vector>

#include "paddle_lite/api/config.h"
#include "paddle_lite/api/pimpl_pointer.h"
#include "paddle_lite/types/run_options.h"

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
  // Columns of the input that are copied to a CSV or JSON output as they were written. In CSV, a
  // text that a spreadsheet would run as a formula gets an apostrophe in front.
  std::vector<std::string> keep = {};
};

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

// The format of the weights in a saved file. With kInt8 and kInt4, small tensors stay floats.
// kAsLoaded keeps the format that each weight has in memory.
enum class Precision : uint8_t { kFloat32, kFloat16, kBFloat16, kInt8, kInt4, kAsLoaded };

// Changes to a published model as it is loaded.
struct PublishedOptions {
  std::filesystem::path adapter = {};  // A folder with a LoRA adapter of peft. It is not merged.
  std::string chat_format = {};        // The name of a built-in chat format, or a file.
};

// What a published embedder expects in front of a query, and in front of a candidate.
struct SearchPrompts {
  bool operator==(const SearchPrompts&) const = default;

  std::string query;
  std::string document;
};

struct SearchLayerNames {
  std::string query;
  std::string candidate;
};

struct TextToken {
  int32_t id = 0;
  std::string_view
      spelling;             // As in the vocabulary, such as "##ing". It lives as long as the model.
  bool is_special = false;  // Whether the tokenizer added it, as it adds [CLS].
  // The bytes of the text that it stands for.
  size_t begin = 0;
  size_t end = 0;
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

  void Save(const std::filesystem::path& path, Precision precision = Precision::kFloat32) const;
  // The same, but the file says that it is a copy, which `paddle_trainer export` may replace.
  void ExportCopy(const std::filesystem::path& path, Precision precision) const;
  // Writes an ONNX graph whose outputs are the named layers or, by default, the model's outputs.
  void ExportOnnx(const std::filesystem::path& path,
                  const std::vector<std::string>& layers = {}) const;
  // Writes the network as a config, with one line for each layer. Unless told to overwrite, it
  // refuses to replace a file with another text, which may hold someone's edits.
  void ExportConfig(const std::filesystem::path& path, bool overwrite = false) const;
  // Writes a published or fine-tuned model as a folder that transformers, sentence-transformers or
  // timm opens. It ends at `layer`, or by default at the first output. Returns the Python lines
  // that load it, which its README.md has too.
  std::string ExportTransformers(const std::filesystem::path& folder,
                                 const std::string& layer = "") const;
  // The same for peft: the LoRA matrices of a `pretrained` layer, and the head that follows it.
  std::string ExportPeft(const std::filesystem::path& folder, const std::string& layer = "") const;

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

  // Writes a layer's embedding of every entry in its vocabulary, and returns how many there are.
  // The file is .npy, with the names in a .names.txt file beside it, or word2vec's text format
  // (.vec or .txt). `layer` defaults to the one that Nearest uses for candidates.
  int64_t ExportVectors(const std::filesystem::path& output, const std::string& layer = "") const;

 private:
  PimplPointer<std::shared_ptr<const ModelState>> state_;
};

}  // namespace paddle_lite
