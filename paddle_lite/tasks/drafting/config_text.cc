#include "paddle_lite/tasks/drafting/config_text.h"

#include <fmt/ranges.h>

#include "base/escape.h"
#include "paddle_lite/config/protobuf_text.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {

std::string Quoted(std::string_view text) {
  std::string quoted = "\"";
  for (const unsigned char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted +=
        c < ' ' || c == 0x7F ? fmt::format("\\{:03o}", c) : std::string(1, static_cast<char>(c));
  }
  return quoted + '"';
}

std::string Comment(std::string_view indent, const std::string& text) {
  return fmt::format("{}# {}\n", indent, EscapeControls(text));
}

std::string TrainDataBlock(const std::vector<std::filesystem::path>& files,
                           const std::filesystem::path& folder, const DataConfig& options) {
  std::vector<std::string> paths;
  paths.reserve(files.size());
  for (const std::filesystem::path& path : files) {
    std::error_code unknown;
    const std::filesystem::path near = path.is_absolute() ? path : relative(path, folder, unknown);
    paths.push_back(near.empty() ? absolute(path).string() : near.string());
  }
  const std::string reading(Trim(ToOneLinePrototxt(options)));
  const std::string path =
      paths.empty() ? "" : " path: " + Quoted(fmt::format("{}", fmt::join(paths, ",")));
  return fmt::format("train_data {{{}{}{} }}\n", path, reading.empty() ? "" : " ", reading);
}

}  // namespace paddle_lite
