#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string_view>

namespace paddle_lite {

// A file's bytes, mapped read-only. Copies share the mapping.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path);

  std::string_view bytes() const { return {data_.get(), size_}; }

 private:
  std::shared_ptr<char> data_;
  size_t size_ = 0;
};

// Throws "path: cannot <action>: <what errno says>".
[[noreturn]] void FailOnFile(const std::filesystem::path& path, std::string_view action);

// The ending in lower case, with its dot, looking past a final ".gz".
std::string FileEnding(const std::filesystem::path& path);

}  // namespace paddle_lite
