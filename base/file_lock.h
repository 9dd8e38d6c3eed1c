#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>

namespace paddle_lite {

// Makes threads and processes take turns, with flock. It holds no lock on a file system that has
// none, as some network file systems do, since that is no reason to refuse the work.
class FileLock {
 public:
  FileLock() = default;

  // Waits for the lock on a file that the caller will replace. It holds none if there is no file.
  static FileLock OnExistingFile(const std::filesystem::path& path);
  // For the files that are to be created in it.
  static FileLock OnFolder(const std::filesystem::path& path);
  // Locks a file that exists only for that, and creates it if need be. If another holds the lock,
  // this calls `before_waiting`, which may throw.
  static FileLock OnLockFile(const std::filesystem::path& path,
                             const std::function<void()>& before_waiting);

  // False if the file could not be opened. Then errno says why.
  bool is_open() const { return file_ != nullptr; }

 private:
  FileLock(const std::filesystem::path& path, const std::function<FILE*()>& open,
           const std::function<void()>& before_waiting);

  std::unique_ptr<FILE, int (*)(FILE*)> file_{nullptr, std::fclose};
};

}  // namespace paddle_lite
