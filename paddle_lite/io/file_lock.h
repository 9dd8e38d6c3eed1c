#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>

namespace paddle_lite {

// Makes the threads and processes that replace one file take turns. It holds no lock if the file
// does not exist, or if its file system has no locks.
class FileLock {
 public:
  // Waits for the lock.
  explicit FileLock(const std::filesystem::path& path);

 private:
  std::unique_ptr<FILE, int (*)(FILE*)> file_{nullptr, std::fclose};
};

}  // namespace paddle_lite
