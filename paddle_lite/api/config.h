// A config: the prototxt file that describes a network and how to train it.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "paddle_lite/api/pimpl_pointer.h"

namespace paddle_lite {

class ConfigFile;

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
};

// A parsed config file. Copies are cheap.
class Config {
 public:
  static Config Load(const std::filesystem::path& path);
  static Config Load(const std::filesystem::path& path, const ConfigOptions& options);
  // Parses a config from memory. Error messages call it `origin`, and its relative data paths are
  // resolved against the folder of `origin`.
  static Config Parse(std::string text, const std::filesystem::path& origin = "config");
  static Config Parse(std::string text, const std::filesystem::path& origin,
                      const ConfigOptions& options);

  const ConfigFile& file() const { return *file_; }

 private:
  explicit Config(std::shared_ptr<const ConfigFile> file) : file_("Config", std::move(file)) {}

  PimplPointer<std::shared_ptr<const ConfigFile>> file_;
};

}  // namespace paddle_lite
