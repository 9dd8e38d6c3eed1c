#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace paddle_lite {

// How a config's `pretrained` layers find their models.
struct ConfigOptions {
  // Replaces the `model` of every such layer.
  std::string pretrained = {};
  // Turns a model's name into a folder. The library itself never downloads, so without this a name
  // that starts with `hf:` is an error.
  std::function<std::filesystem::path(const std::string& model)> fetch_model = {};
  // Replaces the `adapter` of every such layer.
  std::string adapter = {};
  // Replaces the models' chat format: the name of a built-in one, or a file.
  std::string chat_format = {};
  // Options that replace the config's, written as in a config: "optimizer { learning_rate: 0.1 }".
  // A `layer` changes the layer of its name, or is added if there is none.
  std::string overrides = {};
  // The JSON of a schema that a language model keeps, and holds its texts to by default.
  std::string json_schema = {};
};

}  // namespace paddle_lite
