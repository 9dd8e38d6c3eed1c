#include "paddle_lite/config/config_file.h"
#include "paddle_lite/io/input_file.h"
#include "paddle_lite/io/limits.h"
#include "paddle_lite/paddle_lite.h"

namespace paddle_lite {

Config Config::Load(const std::filesystem::path& path) {
  std::string text;
  InputFile(path).Append(kMaxConfigBytes + 1, text);
  return Parse(std::move(text), path);
}

Config Config::Parse(std::string text, const std::filesystem::path& origin) {
  Require(std::ssize(text) <= kMaxConfigBytes,
          "{}: a config may have at most {} bytes; is this a model or a data file?",
          origin.string(), kMaxConfigBytes);
  return Config(std::make_shared<ConfigFile>(std::move(text), origin));
}

}  // namespace paddle_lite
