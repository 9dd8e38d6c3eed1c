// A config: the prototxt file that describes a network and how to train it.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <utility>

#include "paddle_lite/api/pimpl_pointer.h"
#include "paddle_lite/types/config_options.h"

namespace paddle_lite {

class ConfigFile;

// A parsed config file. Copies are cheap.
class Config {
 public:
  static Config Load(const std::filesystem::path& path, const ConfigOptions& options = {});
  // Parses a config from memory. Error messages call it `origin`, and its relative data paths are
  // resolved against the folder of `origin`.
  static Config Parse(std::string text, const std::filesystem::path& origin = "config",
                      const ConfigOptions& options = {});

  const ConfigFile& file() const { return *file_; }

 private:
  explicit Config(std::shared_ptr<const ConfigFile> file) : file_("Config", std::move(file)) {}

  PimplPointer<std::shared_ptr<const ConfigFile>> file_;
};

}  // namespace paddle_lite
