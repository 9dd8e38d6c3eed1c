// A trained model, and its operations on files: save, export, test and predict.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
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
  // Writes a published or fine-tuned model as a folder that transformers, sentence-transformers or
  // timm opens. It ends at `layer`, or by default at the first output. Returns the Python lines
  // that load it, which its README.md has too.
  std::string ExportTransformers(const std::filesystem::path& folder,
                                 const std::string& layer = "") const;
  // The same for peft: the LoRA matrices of a `pretrained` layer, and the head that follows it.
  std::string ExportPeft(const std::filesystem::path& folder, const std::string& layer = "") const;

  // Measures the loss and the metrics. `data` is a comma-separated list of files; if it is empty,
  // the config's test_data is used. A batch_size of 0 means the config's. `exclude` names files
  // with a user and an item in each row, and a user is not given those items.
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
  // The layers that a search uses. `layers` is as in IndexOptions.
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

 private:
  PimplPointer<std::shared_ptr<const ModelState>> state_;
};

}  // namespace paddle_lite
