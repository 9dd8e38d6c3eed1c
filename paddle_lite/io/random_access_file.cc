#include "paddle_lite/io/random_access_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

#include "base/check.h"
#include "math/cpu/context.h"
#include "paddle_lite/io/paths.h"

namespace paddle_lite {
namespace {

// A data set may have thousands of shards, and a process often may open only 1,024 files.
constexpr int kMaxFilesKeptOpen = 256;
std::atomic<int> files_kept_open = 0;

std::filesystem::path AbsoluteIfPossible(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::path whole = absolute(path, error);
  return error ? path : whole;
}

}  // namespace

RandomAccessFile::RandomAccessFile(const std::filesystem::path& path)
    : name_(path.string()),
      absolute_path_(AbsoluteIfPossible(path)),
      stream_(Open()),
      version_(VersionOf(stream_)) {
  if (files_kept_open++ < kMaxFilesKeptOpen) return;
  --files_kept_open;
  stream_ = nullptr;
}

RandomAccessFile::~RandomAccessFile() {
  if (stream_) --files_kept_open;
}

RandomAccessFile::Stream RandomAccessFile::Open() const {
  Stream stream(std::fopen(absolute_path_.c_str(), "rbe"), std::fclose);
  if (!stream) FailOnFile(name_, "open");
  return stream;
}

RandomAccessFile::Version RandomAccessFile::VersionOf(const Stream& stream) const {
  struct stat status{};
  if (fstat(fileno(stream.get()), &status) != 0) FailOnFile(name_, "read");
  Require(S_ISREG(status.st_mode), "{}: expected a file, got a {}", name_,
          S_ISDIR(status.st_mode) ? "folder" : "pipe or a device");
  // The seconds are reduced so that no date can overflow.
  return {status.st_ino, status.st_size,
          status.st_mtim.tv_sec % INT32_MAX * 1'000'000'000 + status.st_mtim.tv_nsec};
}

void RandomAccessFile::Read(int64_t offset, std::span<char> to) const {
  const Stream reopened = stream_ ? Stream(nullptr, std::fclose) : Open();
  const Stream& stream = stream_ ? stream_ : reopened;
  while (!to.empty()) {
    const ssize_t count = pread(fileno(stream.get()), to.data(), to.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) FailOnFile(name_, "read");
    if (count == 0) break;
    offset += count;
    to = to.subspan(count);
  }
  // A write sets the modification time before it changes any byte, so this check comes last.
  Require(to.empty() && VersionOf(stream) == version_,
          "{}: the file changed while it was being read; to replace a file that is in use, write "
          "the new one under another name and then rename it",
          name_);
}

std::shared_ptr<const char> RandomAccessFile::ReadCopy(int64_t offset, int64_t bytes) const {
  const Memory memory = AtPlace(name_, [&] { return cpu::AllocateHostMemory(bytes); });
  char* const start = reinterpret_cast<char*>(memory.get());
  Read(offset, {start, static_cast<size_t>(bytes)});
  return {memory, start};
}

}  // namespace paddle_lite
