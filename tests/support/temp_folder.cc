#include "tests/support/temp_folder.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "base/check.h"
#include "paddle_lite/io/paths.h"
#include "paddle_lite/io/random_access_file.h"

namespace paddle_lite {

TempFolder::TempFolder() {
  std::string name = std::filesystem::temp_directory_path() / "paddle_lite.XXXXXX";
  if (mkdtemp(name.data()) == nullptr) FailOnFile(name, "make the folder");
  path_ = name;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  remove_all(path_, ignored);
}

std::string TempFolder::Write(const std::string& name, std::string_view bytes) const {
  create_directories((path_ / name).parent_path());
  remove(path_ / name);  // Some file systems wait for the disk when a file is overwritten.
  std::ofstream file(PathOf(name), std::ios::binary);
  Require((file << bytes).flush().good(), "cannot write {}", PathOf(name));
  return PathOf(name);
}

std::string TempFolder::Read(const std::string& name) const { return ReadWholeFile(PathOf(name)); }

std::vector<std::string> TempFolder::List(const std::string& folder) const {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(path_ / folder)) {
    names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

std::string ReadWholeFile(const std::filesystem::path& path) {
  return std::string(WholeFile(path).bytes());
}

}  // namespace paddle_lite
