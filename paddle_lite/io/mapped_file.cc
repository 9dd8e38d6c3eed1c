#include "paddle_lite/io/mapped_file.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "math/check.h"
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

MappedFile::MappedFile(const std::filesystem::path& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  struct stat status{};
  if (!file || fstat(fileno(file.get()), &status) != 0) FailOnFile(path, "open");
  Require(S_ISREG(status.st_mode), "{}: expected a file, got a {}", path.string(),
          S_ISDIR(status.st_mode) ? "folder" : "pipe or a device");
  size_ = status.st_size;
  if (size_ == 0) return;
  void* address = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, fileno(file.get()), 0);
  if (address == MAP_FAILED) FailOnFile(path, "read");
  data_ = {static_cast<char*>(address), [size = size_](char* data) { munmap(data, size); }};
}

}  // namespace paddle_lite
