#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>

struct z_stream_s;  // NOLINT(readability-identifier-naming): zlib's name.

namespace paddle_lite {

// Called again and again while a pipe or a terminal has no input ready, first before any waiting.
// It may throw to stop the wait.
using OnIdle = std::function<void()>;

// Reads a file sequentially, and decompresses it if it is gzipped. The path "-" is standard input.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path, OnIdle on_idle = {});

  // The file's name in messages.
  const std::string& name() const { return name_; }

  // Appends `count` bytes, or fewer at the end of the file, and returns how many. Memory is
  // allocated as the bytes arrive, so a huge count from a damaged header is harmless.
  size_t Append(size_t count, std::string& to);
  // Appends up to `count` bytes without waiting for more than the first. Returns 0 only at the end
  // of the file.
  size_t AppendAvailable(size_t count, std::string& to);
  // Whether reading would have to wait for a pipe's writer.
  bool IsIdle() const;
  // Throws if `bytes` of content would exceed the limits on gzip data or on memory. Call it after
  // reading the file's header.
  void RequireRoomFor(int64_t bytes) const;

 private:
  bool FillRaw(size_t count);
  bool StartsAsGzip();
  size_t Inflate(char* to, size_t count);

  std::string name_;
  std::filesystem::path path_;
  OnIdle on_idle_;
  std::unique_ptr<FILE, int (*)(FILE*)> file_;  // Only its descriptor is used.
  std::string raw_;                             // Bytes as the file holds them.
  size_t raw_used_ = 0;
  bool is_started_ = false;
  bool is_raw_at_end_ = false;
  std::shared_ptr<z_stream_s> gzip_;  // Null unless the file is gzipped.
  bool is_in_gzip_member_ = false;
};

}  // namespace paddle_lite
