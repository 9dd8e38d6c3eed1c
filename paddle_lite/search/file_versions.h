#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <utility>

namespace paddle_lite {

// The state in which an index, or one that it was made from, last saw each of its files. Saving
// over a later state would undo another writer's work. Any number of threads may use it.
class FileVersions {
 public:
  void Record(const std::filesystem::path& path) {
    const std::lock_guard lock(mutex_);
    versions_[KeyOf(path)] = VersionOf(path);
  }

  // It is false for a file that was never recorded, or that is gone.
  bool HasChanged(const std::filesystem::path& path) {
    const std::lock_guard lock(mutex_);
    const auto seen = versions_.find(KeyOf(path));
    std::error_code absent;
    return seen != versions_.end() && exists(path, absent) && seen->second != VersionOf(path);
  }

 private:
  using Version = std::pair<std::filesystem::file_time_type, uintmax_t>;

  static std::filesystem::path KeyOf(const std::filesystem::path& path) {
    std::error_code ignored;  // Opening the file reports any fault of its path.
    return weakly_canonical(absolute(path, ignored), ignored);
  }
  static Version VersionOf(const std::filesystem::path& path) {
    std::error_code ignored;
    return {last_write_time(path, ignored), file_size(path, ignored)};
  }

  std::mutex mutex_;
  std::map<std::filesystem::path, Version> versions_;
};

}  // namespace paddle_lite
