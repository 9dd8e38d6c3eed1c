// Writing files, folders and logs so that a failure leaves nothing half written.
#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>

namespace paddle_lite {

// Writes a file that takes the place of `path` only on Commit. So whatever happens, `path` holds
// either what it held before or the whole new file.
//
// Until then the file has no name, so even a killed process leaves nothing behind. On a file system
// that cannot do that, such as NFS, it is called `<path>.<8 hex digits>.tmp`.
//
// If `path` is a symbolic link, the file that it points to is replaced. The new file gets the
// permissions of the old one and, where this process may give them, its owner and group.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path path);
  // For a new file whose folder does not exist yet. It waits in `place`, on the same file system,
  // for CommitAs. `path` is only for messages.
  AtomicFile(std::filesystem::path path, const std::filesystem::path& place);
  ~AtomicFile();

  void Append(std::string_view bytes);
  // Overwrites bytes that were appended earlier.
  void Patch(int64_t offset, std::string_view bytes);
  // Puts all bytes on the disk. Files that belong together are all synced before any is committed,
  // so that a full disk stops them all.
  void Sync();
  void Commit();
  void CommitAs(const std::filesystem::path& target);

 private:
  void Open(unsigned mode);

  std::filesystem::path path_;    // As the user gave it, for messages.
  std::filesystem::path target_;  // With symbolic links followed.
  std::filesystem::path temporary_;
  bool has_temporary_name_ = false;
  std::unique_ptr<FILE, int (*)(FILE*)> file_{nullptr, std::fclose};
};

inline void WriteAtomically(const std::filesystem::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.Append(bytes);
  file.Commit();
}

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
  std::filesystem::path path_;    // As the user gave it, for messages.
  std::filesystem::path target_;  // Absolute, and with symbolic links followed.
  bool existed_;
  std::map<std::string, AtomicFile> files_;
};

// An append-only log that other programs can read at any time.
class GrowingFile {
 public:
  // Atomically replaces any file of that name with one that holds `start`.
  GrowingFile(std::filesystem::path path, std::string_view start);

  // If the disk is full, it throws, and the file ends with the last whole entry.
  void Append(std::string_view entry);

 private:
  std::filesystem::path path_;
  std::unique_ptr<FILE, int (*)(FILE*)> file_{nullptr, std::fclose};
  size_t size_;
};

}  // namespace paddle_lite
