#include "paddle_lite/io/file_lock.h"

#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>

namespace paddle_lite {

FileLock::FileLock(const std::filesystem::path& path) {
  // The last holder has most likely replaced the file, and a lock on the old one excludes nobody.
  for (struct stat named{}; stat(path.c_str(), &named) == 0 && S_ISREG(named.st_mode);) {
    // NFS locks only a file that is open for writing.
    file_.reset(std::fopen(path.c_str(), "r+e"));
    if (!file_) file_.reset(std::fopen(path.c_str(), "re"));
    if (!file_) return;
    if (flock(fileno(file_.get()), LOCK_EX) != 0) {
      if (errno == EINTR) continue;
      return;
    }
    struct stat locked{};
    if (fstat(fileno(file_.get()), &locked) != 0 ||
        (stat(path.c_str(), &named) == 0 && locked.st_ino == named.st_ino))
      return;
  }
}

}  // namespace paddle_lite
