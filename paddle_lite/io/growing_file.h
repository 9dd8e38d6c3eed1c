#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

namespace paddle_lite {

// A file that others read while entries are added to it.
class GrowingFile {
 public:
  // Replaces any file of that name, all at once, with one that holds `start`.
  GrowingFile(std::filesystem::path path, std::string_view start);

  // If the disk fills, it throws, and the file ends with the entry before.
  void Append(std::string_view entry);

 private:
  std::filesystem::path path_;
  std::unique_ptr<FILE, int (*)(FILE*)> file_{nullptr, std::fclose};
  size_t size_;
};

}  // namespace paddle_lite
