#include "paddle_lite/io/atomic_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <random>

#include "math/check.h"
#include "paddle_lite/io/mapped_file.h"

namespace paddle_lite {

AtomicFile::AtomicFile(std::filesystem::path path) : path_(std::move(path)) {
  std::error_code unknown;  // If the path cannot be examined, opening it below says why.
  const auto status = std::filesystem::status(path_, unknown);
  Require(!exists(status) || is_regular_file(status),
          "{}: cannot write: expected a file, got a folder, a pipe or a device", path_.string());
  temporary_ = fmt::format("{}.{:08x}.tmp", path_.string(), std::random_device()());
  file_.reset(std::fopen(temporary_.c_str(), "wbxe"));
  if (!file_) FailOnFile(path_, "write");
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void AtomicFile::Append(std::string_view bytes) {
  if (bytes.empty()) return;
  if (std::fwrite(bytes.data(), bytes.size(), 1, file_.get()) != 1) FailOnFile(path_, "write");
}

void AtomicFile::Patch(int64_t offset, std::string_view bytes) {
  if (std::fflush(file_.get()) != 0 ||
      pwrite(fileno(file_.get()), bytes.data(), bytes.size(), offset) != std::ssize(bytes)) {
    FailOnFile(path_, "write");
  }
}

void AtomicFile::Commit() {
  if (std::fflush(file_.get()) != 0 || fsync(fileno(file_.get())) != 0 ||
      std::fclose(file_.release()) != 0 || std::rename(temporary_.c_str(), path_.c_str()) != 0) {
    FailOnFile(path_, "write");
  }
  temporary_.clear();
  // Makes the rename outlast a power cut, on file systems that can sync a folder.
  const int folder = open(absolute(path_).parent_path().c_str(), O_RDONLY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

}  // namespace paddle_lite
