// zlib's gzread waits until its buffer is full, which would hold back a line that has come through
// a pipe. So this file calls read and inflate itself.
#include "paddle_lite/io/input_file.h"

#include <poll.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "base/check.h"
#include "base/usable_memory.h"
#include "paddle_lite/io/limits.h"
#include "paddle_lite/io/paths.h"

namespace paddle_lite {
namespace {

constexpr size_t kRawBlockBytes = 1 << 17;

void WaitForInput(int descriptor, const OnIdle& on_idle) {
  constexpr int kIdleMilliseconds = 100;
  pollfd request{descriptor, POLLIN, 0};
  for (int timeout = 0; poll(&request, 1, timeout) == 0; timeout = kIdleMilliseconds) {
    if (on_idle) on_idle();
  }
}

std::shared_ptr<z_stream> NewGzipStream() {
  constexpr int kGzipWindowBits = 16 + MAX_WBITS;
  std::shared_ptr<z_stream> stream(new z_stream(), [](z_stream* finished) {
    inflateEnd(finished);
    delete finished;
  });
  Require(inflateInit2(stream.get(), kGzipWindowBits) == Z_OK, "out of memory for reading gzip");
  return stream;
}

}  // namespace

InputFile::InputFile(const std::filesystem::path& path, OnIdle on_idle)
    : name_(path == "-" ? "standard input" : path.string()),
      path_(path),
      on_idle_(std::move(on_idle)),
      file_(path == "-" ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rbe"),
            std::fclose) {
  if (!file_) FailOnFile(name_, "open");
}

void InputFile::RequireRoomFor(int64_t bytes) const {
  std::error_code has_no_size;
  const auto size = static_cast<int64_t>(file_size(path_, has_no_size));
  if (!has_no_size && gzip_) {
    const int64_t limit = std::max(kAlwaysUnpackedBytes, size * kMaxUnpackRatio);
    Require(bytes <= limit,
            "{}: its header says {}, but a gzipped file of its size may unpack to at most {}; if "
            "you trust it, unpack it first",
            name_, FormatBytes(bytes), FormatBytes(limit));
  }
  // A truncated plain file needs only as much memory as it has bytes, and reading it reports where
  // it ends.
  const int64_t held = has_no_size || gzip_ ? bytes : std::min(bytes, size);
  Require(held <= UsableMemory(),
          "{}: out of memory: its data takes {}, and this process may use {}; save it as a "
          ".safetensors file, which is not loaded whole",
          name_, FormatBytes(held), FormatBytes(UsableMemory()));
}

bool InputFile::IsIdle() const {
  constexpr int kGraceMilliseconds = 20;  // A writer that has finished is about to close the pipe.
  pollfd request{fileno(file_.get()), POLLIN, 0};
  return raw_used_ == raw_.size() && !is_raw_at_end_ && poll(&request, 1, kGraceMilliseconds) == 0;
}

size_t InputFile::Append(size_t count, std::string& to) {
  size_t total = 0;
  for (size_t got = 1; total < count && got > 0; total += got)
    got = AppendAvailable(count - total, to);
  return total;
}

size_t InputFile::AppendAvailable(size_t count, std::string& to) {
  if (!std::exchange(is_started_, true) && StartsAsGzip()) gzip_ = NewGzipStream();
  count = std::min(count, kRawBlockBytes);
  const size_t start = to.size();
  if (gzip_) {
    to.resize(start + count);
    to.resize(start + Inflate(&to[start], count));
  } else if (FillRaw(1)) {
    to.append(raw_, raw_used_, count);
    raw_used_ += to.size() - start;
  }
  return to.size() - start;
}

// Reads until `count` unused bytes are buffered. Returns false if the file ends first.
bool InputFile::FillRaw(size_t count) {
  while (raw_.size() - raw_used_ < count && !is_raw_at_end_) {
    WaitForInput(fileno(file_.get()), on_idle_);
    raw_.erase(0, std::exchange(raw_used_, 0));
    const size_t start = raw_.size();
    raw_.resize(start + kRawBlockBytes);
    const ssize_t got = read(fileno(file_.get()), &raw_[start], kRawBlockBytes);
    if (got < 0 && errno != EINTR && errno != EAGAIN) FailOnFile(name_, "read");
    raw_.resize(start + std::max<ssize_t>(got, 0));
    is_raw_at_end_ = got == 0;
  }
  return raw_.size() - raw_used_ >= count;
}

bool InputFile::StartsAsGzip() {
  return FillRaw(1) && raw_[raw_used_] == '\x1f' && FillRaw(2) && raw_[raw_used_ + 1] == '\x8b';
}

// A gzip file may be several members, one after another, and may be padded with zeros.
size_t InputFile::Inflate(char* to, size_t count) {
  z_stream& stream = *gzip_;
  stream.next_out = reinterpret_cast<Bytef*>(to);
  stream.avail_out = static_cast<uInt>(count);
  while (stream.avail_out == count) {
    if (!std::exchange(is_in_gzip_member_, true)) {
      while (FillRaw(1) && raw_[raw_used_] == '\0') ++raw_used_;
      is_in_gzip_member_ = FillRaw(1);
      if (!is_in_gzip_member_) break;
      inflateReset(&stream);
    }
    stream.next_in = reinterpret_cast<Bytef*>(&raw_[raw_used_]);
    stream.avail_in = static_cast<uInt>(raw_.size() - raw_used_);
    const int status = inflate(&stream, Z_NO_FLUSH);
    raw_used_ = raw_.size() - stream.avail_in;
    if (status == Z_BUF_ERROR) {
      Require(FillRaw(1), "{}: the gzip data is cut short", name_);
    } else {
      Require(status == Z_OK || status == Z_STREAM_END, "{}: the gzip data is damaged", name_);
    }
    is_in_gzip_member_ = status != Z_STREAM_END;
  }
  return count - stream.avail_out;
}

}  // namespace paddle_lite
