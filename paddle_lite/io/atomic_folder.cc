#include "paddle_lite/io/atomic_folder.h"

#include <random>
#include <utility>

#include "base/check.h"

namespace paddle_lite {

AtomicFolder::AtomicFolder(std::filesystem::path path)
    : path_(std::move(path)),
      target_((weakly_canonical(absolute(path_)) / "").parent_path()),
      existed_(exists(target_)) {
  // A file left from something else could change what the new ones mean.
  Require(!existed_ || (is_directory(target_) && is_empty(target_)),
          "{}: expected a new or empty folder", path_.string());
}

AtomicFile& AtomicFolder::Add(const std::string& name) {
  const std::filesystem::path place = existed_ ? target_ : target_.parent_path();
  create_directories(place);
  return files_.try_emplace(name, path_ / name, place).first->second;
}

void AtomicFolder::NameFiles(const std::filesystem::path& folder) {
  for (auto& [name, file] : files_) {
    create_directories((folder / name).parent_path());
    file.CommitAs(folder / name);
  }
}

void AtomicFolder::Commit() {
  for (auto& [name, file] : files_) file.Sync();
  const std::filesystem::path staging =
      existed_ ? target_
               : target_.parent_path() / fmt::format(".{:08x}.tmp", std::random_device()());
  try {
    NameFiles(staging);
    if (!existed_) std::filesystem::rename(staging, target_);
  } catch (...) {
    std::error_code ignored;
    for (const auto& [name, file] : files_)
      remove_all(staging / *std::filesystem::path(name).begin(), ignored);
    if (!existed_) remove(staging, ignored);
    throw;
  }
  SyncFolder(existed_ ? target_ : target_.parent_path());
}

}  // namespace paddle_lite
