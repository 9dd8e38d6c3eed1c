#include "paddle_lite/io/mapped_file.h"

#include <cerrno>
#include <system_error>

#include "math/check.h"
#include "paddle_lite/io/random_access_file.h"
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

WholeFile::WholeFile(const std::filesystem::path& path) {
  const RandomAccessFile file(path);
  data_ = file.ReadCopy(0, file.size());
  size_ = file.size();
}

}  // namespace paddle_lite
