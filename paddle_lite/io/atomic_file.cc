#include "paddle_lite/io/atomic_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <utility>

#include "base/check.h"
#include "base/platform.h"
#include "paddle_lite/io/paths.h"

namespace paddle_lite {
namespace {

// Unlike std::filesystem::canonical, this also follows a link to a file that does not exist yet.
// The caller has ruled out a loop of links.
std::filesystem::path FollowLinks(std::filesystem::path path) {
  for (std::error_code is_no_link;;) {
    const std::filesystem::path next = read_symlink(path, is_no_link);
    if (is_no_link) return path;
    path = path.parent_path() / next;
  }
}

std::filesystem::path FolderOf(const std::filesystem::path& file) {
  return file.has_parent_path() ? file.parent_path() : ".";
}

// Makes the renames in a folder survive a power cut, on file systems that can sync one.
void SyncFolder(const std::filesystem::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

void CopyOwnerAndMode(const struct stat& old, int descriptor) {
  const bool has_same_group = fchown(descriptor, old.st_uid, old.st_gid) == 0 ||
                              fchown(descriptor, static_cast<uid_t>(-1), old.st_gid) == 0;
  // A different group gets only what everyone had. File systems without permissions refuse this.
  const mode_t group = has_same_group ? old.st_mode & S_IRWXG : (old.st_mode & S_IRWXO) << 3;
  fchmod(descriptor, (old.st_mode & (S_IRWXU | S_IRWXO)) | group);
}

}  // namespace

AtomicFile::AtomicFile(std::filesystem::path path) : path_(std::move(path)) {
  struct stat old{};
  const bool replaces = stat(path_.c_str(), &old) == 0;
  if (!replaces && errno != ENOENT) FailOnFile(path_, "write");
  Require(!replaces || S_ISREG(old.st_mode),
          "{}: cannot write: expected a file, got a folder, a pipe or a device", path_.string());
  target_ = FollowLinks(path_);
  Open(replaces ? 0600 : 0666);  // Private until it has the old file's permissions.
  if (replaces) CopyOwnerAndMode(old, fileno(file_.get()));
}

AtomicFile::AtomicFile(std::filesystem::path path, const std::filesystem::path& place)
    : path_(std::move(path)), target_(place / path_.filename()) {
  Open(0666);
}

void AtomicFile::Open(unsigned mode) {
  temporary_ = fmt::format("{}.{:08x}.tmp", target_.string(), std::random_device()());
  int descriptor = OpenUnnamedFile(FolderOf(target_), mode);
  if (descriptor < 0) {
    descriptor = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor < 0) FailOnFile(path_, "write");
    has_temporary_name_ = true;
  }
  file_.reset(fdopen(descriptor, "wb"));
  if (!file_) FailOnFile(path_, "write");
}

AtomicFile::~AtomicFile() {
  if (has_temporary_name_) unlink(temporary_.c_str());
}

void AtomicFile::Append(std::string_view bytes) {
  if (bytes.empty()) return;
  if (std::fwrite(bytes.data(), bytes.size(), 1, file_.get()) != 1) FailOnFile(path_, "write");
}

void AtomicFile::Patch(int64_t offset, std::string_view bytes) {
  if (std::fflush(file_.get()) != 0 ||
      pwrite(fileno(file_.get()), bytes.data(), bytes.size(), offset) != std::ssize(bytes)) {
    FailOnFile(path_, "write");
  }
}

void AtomicFile::Sync() {
  if (std::fflush(file_.get()) != 0 || fsync(fileno(file_.get())) != 0) FailOnFile(path_, "write");
}

void AtomicFile::Commit() {
  CommitAs(target_);
  SyncFolder(FolderOf(target_));
}

void AtomicFile::CommitAs(const std::filesystem::path& target) {
  Sync();
  // Only a rename replaces a file atomically, so the file needs the temporary name for a moment.
  has_temporary_name_ = has_temporary_name_ || NameUnnamedFile(fileno(file_.get()), temporary_);
  if (!has_temporary_name_ || std::fclose(file_.release()) != 0 ||
      std::rename(temporary_.c_str(), target.c_str()) != 0) {
    FailOnFile(path_, "write");
  }
  has_temporary_name_ = false;
}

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

void AtomicFolder::Commit() {
  for (auto& [name, file] : files_) file.Sync();
  const std::filesystem::path staging =
      existed_ ? target_
               : target_.parent_path() / fmt::format(".{:08x}.tmp", std::random_device()());
  try {
    for (auto& [name, file] : files_) {
      create_directories((staging / name).parent_path());
      file.CommitAs(staging / name);
    }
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

GrowingFile::GrowingFile(std::filesystem::path path, std::string_view start)
    : path_(std::move(path)), size_(start.size()) {
  WriteAtomically(path_, start);
  file_.reset(std::fopen(path_.c_str(), "abe"));
  // Without a buffer, an entry is one write, which readers see at once.
  if (!file_ || std::setvbuf(file_.get(), nullptr, _IONBF, 0) != 0) FailOnFile(path_, "write");
}

void GrowingFile::Append(std::string_view entry) {
  if (std::fwrite(entry.data(), 1, entry.size(), file_.get()) != entry.size()) {
    const int cause = errno;
    std::error_code ignored;
    resize_file(path_, size_, ignored);
    errno = cause;
    FailOnFile(path_, "write");
  }
  size_ += entry.size();
}

}  // namespace paddle_lite
