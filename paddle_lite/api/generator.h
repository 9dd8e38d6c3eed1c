// Autoregressive text generation, with a model whose config has a `generation` block.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/api/model.h"
#include "paddle_lite/api/pimpl_pointer.h"

namespace paddle_lite {

struct GenerateOptions {
  // The text that each sample continues. For a model that was trained on plain ids, give the ids
  // separated by spaces.
  std::string prompt = {};
  int count = 1;         // The number of samples to generate.
  int max_length = 200;  // The limit on new tokens in each sample.
  // These override the options of the model's sampling_id layer. A temperature of 0 is greedy
  // decoding.
  std::optional<float> temperature = {};
  std::optional<int> top_k = {};
  std::optional<float> top_p = {};
  // Streams the text. It gets each sample in turn, piece by piece, starting with the prompt, and
  // `ends` is set on a sample's last piece. Returning false stops all the samples.
  std::function<bool(int sample, std::string_view piece, bool ends)> on_text = {};
};

struct Generation {
  std::vector<std::string> texts;  // Each begins with the prompt.
  int64_t tokens = 0;              // The tokens generated in all, including end-of-sequence tokens.
  // The prompt's tokens that training did not see. RunOptions::on_notice is told of them too.
  std::vector<std::string> unseen;
};

struct GeneratorOptions {
  int threads = 1;                    // Includes the calling thread. 0 means all usable cores.
  std::optional<uint64_t> seed = {};  // The seed for sampling. By default, the model's.
};

// Generates text, keeping a KV cache and recurrent state between tokens. Only one thread may use it
// at a time. It shares the model's weights, and keeps them alive.
class Generator {
 public:
  explicit Generator(const Model& model, const GeneratorOptions& options = {});
  Generator(Generator&&) noexcept;
  Generator& operator=(Generator&&) noexcept;
  ~Generator();

  // Each call uses new random numbers, so the same options give different samples.
  Generation Generate(const GenerateOptions& options);

 private:
  class Runner;
  PimplPointer<std::unique_ptr<Runner>> runner_;
};

}  // namespace paddle_lite
