#include "paddle_lite/api/config.h"

#include "paddle_lite/model/loading.h"

namespace paddle_lite {

Config Config::Load(const std::filesystem::path& path, const ConfigOptions& options) {
  return Parse(ReadConfigText(path), path, options);
}

Config Config::Parse(std::string text, const std::filesystem::path& origin,
                     const ConfigOptions& options) {
  return Config(ParseConfig(std::move(text), origin, options));
}

}  // namespace paddle_lite
