// Training reads its files several times. These classes end a run if the files change in between.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/batching/read_ahead.h"

namespace paddle_lite {

// The size and the modification time of some files. This covers the start of a run, between
// learning the vocabularies and the first reading of the samples.
class FileStamps {
 public:
  explicit FileStamps(const std::vector<std::filesystem::path>& paths);

  void RequireUnchanged() const;

 private:
  struct Stamp {
    std::filesystem::path path;
    uintmax_t size;
    std::filesystem::file_time_type time;

    bool operator==(const Stamp&) const = default;
  };

  static Stamp StampOf(const std::filesystem::path& path);

  std::vector<Stamp> stamps_;  // Of regular files only.
};

// A checksum for each chunk of samples in the first reading, which later readings have to match. So
// no changed row is ever trained on, while touching a file or editing an unused column is harmless.
class ChunkChecksums {
 public:
  // Whether the first reading has reached its end.
  bool is_complete() const { return is_complete_; }
  void StartReading() { next_ = 0; }
  // Records the chunk in the first reading. Later, returns whether it is the same.
  bool Matches(std::span<const Sample> chunk, bool is_last);

 private:
  std::vector<uint64_t> checksums_;
  size_t next_ = 0;
  bool is_complete_ = false;
};

// `cause` may be empty.
[[noreturn]] void FailOnChangedData(const std::string& name, const std::string& cause = "");

}  // namespace paddle_lite
