#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "paddle_lite/io/atomic_file.h"

namespace paddle_lite {

// Writes a folder that gets its files only on Commit, when all of them are on the disk. Until then
// they have no names, as with AtomicFile.
//
// A new folder appears whole, by one rename. An empty one that exists is kept, since it may be a
// mount point or the working folder; its files are named one after the other, and removed again if
// that fails.
class AtomicFolder {
 public:
  // Throws unless `path` is absent or an empty folder.
  explicit AtomicFolder(std::filesystem::path path);

  // The last part of its path, even if that was given as ".".
  std::string name() const { return target_.filename(); }

  // `name` is the file's path within the folder. The caller does not commit the file.
  AtomicFile& Add(const std::string& name);
  void Commit();

 private:
  void NameFiles(const std::filesystem::path& folder);

  std::filesystem::path path_;    // As the user gave it, for messages.
  std::filesystem::path target_;  // Absolute, and with symbolic links followed.
  bool existed_;
  std::map<std::string, AtomicFile> files_;
};

}  // namespace paddle_lite
