#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

namespace paddle_lite {

// An append-only log that other programs can read at any time.
class GrowingFile {
 public:
  // Atomically replaces any file of that name with one that holds `start`.
  GrowingFile(std::filesystem::path path, std::string_view start);

  // If the disk is full, it throws, and the file ends with the last whole entry.
  void Append(std::string_view entry);

 private:
  std::filesystem::path path_;
  std::unique_ptr<FILE, int (*)(FILE*)> file_{nullptr, std::fclose};
  size_t size_;
};

}  // namespace paddle_lite
