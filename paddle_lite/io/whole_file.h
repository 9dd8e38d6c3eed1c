#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string_view>
#include "paddle_lite/io/random_access_file.h"

namespace paddle_lite {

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
