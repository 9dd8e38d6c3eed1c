#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

namespace paddle_lite {

// Writes a file beside `path`, and renames it on Commit. So whatever happens, `path` holds either
// what it held before or the whole new file.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path path);
  ~AtomicFile();

  void Append(std::string_view bytes);
  // Replaces bytes that were appended.
  void Patch(int64_t offset, std::string_view bytes);
  void Commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path temporary_;
  std::unique_ptr<FILE, int (*)(FILE*)> file_{nullptr, std::fclose};
};

}  // namespace paddle_lite
