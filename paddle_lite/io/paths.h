// Small helpers for the paths of users' files.
#pragma once

#include <cerrno>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

#include "base/check.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {

// Throws "path: cannot <action>: <what errno says>".
[[noreturn]] inline void FailOnFile(const std::filesystem::path& path, std::string_view action) {
  const int cause = errno;
  Fail("{}: cannot {}: {}", path.string(), action, std::generic_category().message(cause));
}

// The ending in lower case, with its dot, looking past a final ".gz".
inline std::string FileEnding(const std::filesystem::path& path) {
  const std::string ending = FoldCase(path.extension().string());
  return ending == ".gz" ? FileEnding(path.stem()) : ending;
}

}  // namespace paddle_lite
