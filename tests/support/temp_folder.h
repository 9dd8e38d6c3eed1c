#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace paddle_lite {

// A new, empty folder, removed with all that it holds.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  const std::filesystem::path& path() const { return path_; }
  std::string PathOf(const std::string& name) const { return path_ / name; }

  // Makes any folders in `name`. Returns the file's path.
  std::string Write(const std::string& name, std::string_view bytes) const;
  std::string Read(const std::string& name) const;
  // The names in one of its folders, sorted.
  std::vector<std::string> List(const std::string& folder = ".") const;

 private:
  std::filesystem::path path_;
};

std::string ReadWholeFile(const std::filesystem::path& path);

}  // namespace paddle_lite
