#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's.

namespace paddle_lite {

// A file read from front to back, gzipped or not. The path "-" is standard input.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);

  // For messages.
  const std::string& name() const { return name_; }

  // Appends up to `count` bytes, and returns how many: fewer only at the end. Memory is taken as
  // the bytes arrive, so a count from a damaged header is harmless.
  size_t Append(size_t count, std::string& to);
  // Throws, without reading anything, if the rest of the file is not allowed to be that large.
  void RequireRoomFor(int64_t bytes) const;

 private:
  std::string name_;
  std::filesystem::path path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
};

}  // namespace paddle_lite
