#include "base/file_lock.h"
#include <sys/file.h>
#include <sys/stat.h>
#include <cerrno>

namespace paddle_lite {

FileLock::FileLock(const std::filesystem::path& path, const std::function<FILE*()>& open,
                   const std::function<void()>& before_waiting) {
  // The last holder may have replaced or removed the file, and a lock on that excludes nobody.
  for (file_.reset(open()); file_; file_.reset(open())) {
    const int descriptor = fileno(file_.get());
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK) return;
      before_waiting();
      while (flock(descriptor, LOCK_EX) != 0) {
        if (errno != EINTR) return;
      }
    }
    struct stat locked{};
    struct stat named{};
    if (fstat(descriptor, &locked) != 0 ||
        (stat(path.c_str(), &named) == 0 && locked.st_ino == named.st_ino))
      return;
  }
}

FileLock FileLock::OnExistingFile(const std::filesystem::path& path) {
  const auto open = [&]() -> FILE* {
    std::error_code absent;
    if (!is_regular_file(path, absent)) return nullptr;
    FILE* file =
        std::fopen(path.c_str(), "r+e");  // NFS locks only a file that is open for writing.
    return file != nullptr ? file : std::fopen(path.c_str(), "re");
  };
  return {path, open, [] {}};
}

FileLock FileLock::OnFolder(const std::filesystem::path& path) {
  return {path, [&] { return std::fopen(path.c_str(), "re"); }, [] {}};
}

FileLock FileLock::OnLockFile(const std::filesystem::path& path,
                              const std::function<void()>& before_waiting) {
  return {path, [&] { return std::fopen(path.c_str(), "ae"); }, before_waiting};
}

}  // namespace paddle_lite
