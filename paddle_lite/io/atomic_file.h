#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

namespace paddle_lite {

// Writes a file that takes the place of `path` only on Commit. So whatever happens, `path` holds
// either what it held before or the whole new file.
//
// Until then the file has no name, so even a killed process leaves nothing behind. On a file system
// that cannot do that, such as NFS, it is called `<path>.<8 hex digits>.tmp`.
//
// If `path` is a symbolic link, the file that it points to is replaced. The new file gets the
// permissions of the old one and, where this process may give them, its owner and group.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path path);
  ~AtomicFile();

  void Append(std::string_view bytes);
  // Overwrites bytes that were appended earlier.
  void Patch(int64_t offset, std::string_view bytes);
  void Commit();

 private:
  std::filesystem::path path_;    // As the user gave it, for messages.
  std::filesystem::path target_;  // With symbolic links followed.
  std::filesystem::path temporary_;
  bool has_temporary_name_ = false;
  std::unique_ptr<FILE, int (*)(FILE*)> file_{nullptr, std::fclose};
};

}  // namespace paddle_lite
