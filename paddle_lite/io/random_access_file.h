#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace paddle_lite {

// A regular file that any number of threads read at any offset. Every read gives the bytes that the
// file had when it was opened, or throws. A memory map cannot promise that: when the file is
// overwritten in place, the mapped bytes change, or touching them kills the process with SIGBUS.
class RandomAccessFile {
 public:
  explicit RandomAccessFile(const std::filesystem::path& path);
  ~RandomAccessFile();

  int64_t size() const { return version_.size; }

  // Fills all of `to`.
  void Read(int64_t offset, std::span<char> to) const;
  // Reads `bytes` bytes into new memory, which starts a cache line.
  std::shared_ptr<const char> ReadCopy(int64_t offset, int64_t bytes) const;

 private:
  using Stream = std::unique_ptr<FILE, int (*)(FILE*)>;

  // Writing to the file changes this. Renaming it or removing its name does not.
  struct Version {
    uint64_t inode = 0;
    int64_t size = 0;
    int64_t modified_ns = 0;

    bool operator==(const Version&) const = default;
  };

  Stream Open() const;
  Version VersionOf(const Stream& stream) const;

  std::string name_;
  std::filesystem::path absolute_path_;
  Stream stream_;  // Null if so many files are open that each read has to open this one again.
  Version version_;
};

// All of a file's bytes, read into memory. Later changes to the file do not affect them. Copies of
// this object share the memory.
class WholeFile {
 public:
  explicit WholeFile(const std::filesystem::path& path) {
    const RandomAccessFile file(path);
    data_ = file.ReadCopy(0, file.size());
    size_ = file.size();
  }

  std::string_view bytes() const { return {data_.get(), size_}; }

 private:
  std::shared_ptr<const char> data_;
  size_t size_ = 0;
};

}  // namespace paddle_lite
