#include "paddle_lite/io/paths.h"

#include <cerrno>
#include <system_error>

#include "base/check.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {

void FailOnFile(const std::filesystem::path& path, std::string_view action) {
  const int cause = errno;
  Fail("{}: cannot {}: {}", path.string(), action, std::generic_category().message(cause));
}

std::string FileEnding(const std::filesystem::path& path) {
  const std::string ending = FoldCase(path.extension().string());
  return ending == ".gz" ? FileEnding(path.stem()) : ending;
}

}  // namespace paddle_lite
