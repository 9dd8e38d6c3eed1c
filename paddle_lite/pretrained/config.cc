// The public Config. It is made here because a config may take in published models.
#include "paddle_lite/api/config.h"

#include "paddle_lite/config/overrides.h"
#include "paddle_lite/io/limits.h"
#include "paddle_lite/pretrained/pretrained_layer.h"

namespace paddle_lite {

Config Config::Load(const std::filesystem::path& path) { return Load(path, {}); }

Config Config::Load(const std::filesystem::path& path, const ConfigOptions& options) {
  return Parse(ReadConfigText(path), path, options);
}

Config Config::Parse(std::string text, const std::filesystem::path& origin) {
  return Parse(std::move(text), origin, {});
}

Config Config::Parse(std::string text, const std::filesystem::path& origin,
                     const ConfigOptions& options) {
  Require(std::ssize(text) <= kMaxConfigBytes,
          "{}: a config may have at most {} bytes; is this a model or a data file?",
          origin.string(), kMaxConfigBytes);
  return Config(InsertPublishedModels(
      WithOverrides(std::make_shared<ConfigFile>(std::move(text), origin), options.overrides),
      options));
}

}  // namespace paddle_lite
