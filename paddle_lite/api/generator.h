// Writing text with a model that has a `generation` block.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/api/model.h"
#include "paddle_lite/api/handle.h"

namespace paddle_lite {

struct GenerateOptions {
  // What each sample goes on from. For a model that was trained on ids, numbers with spaces
  // between.
  std::string prompt = {};
  int count = 1;         // How many samples.
  int max_length = 200;  // The most tokens that each gets, after the prompt.
  // These replace the options of the model's sampling_id layer. A temperature of 0 is greedy.
  std::optional<float> temperature = {};
  std::optional<int> top_k = {};
  std::optional<float> top_p = {};
  // Gets the samples one after another, piece by piece as each comes, the prompt first. The last
  // call for a sample has `ends` set. Returning false stops all the samples where they are.
  std::function<bool(int sample, std::string_view piece, bool ends)> on_text = {};
};

struct Generation {
  std::vector<std::string> texts;  // Each begins with the prompt.
  int64_t tokens = 0;              // Drawn for them all, end marks included.
  // The prompt's tokens that training did not see. RunOptions::on_notice is told of them too.
  std::vector<std::string> unseen;
};

struct GeneratorOptions {
  int threads = 1;                    // The caller is one of them. 0 means all usable cores.
  std::optional<uint64_t> seed = {};  // By default, the model's.
};

// For one thread at a time. It shares the model's weights, and keeps them alive.
class Generator {
 public:
  explicit Generator(const Model& model, const GeneratorOptions& options = {});
  Generator(Generator&&) noexcept;
  Generator& operator=(Generator&&) noexcept;
  ~Generator();

  // Each call draws anew.
  Generation Generate(const GenerateOptions& options);

 private:
  class Writer;
  Handle<std::unique_ptr<Writer>> writer_;
};

}  // namespace paddle_lite
