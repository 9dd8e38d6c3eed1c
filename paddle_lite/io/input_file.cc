#include "paddle_lite/io/input_file.h"

#include <unistd.h>
#include <zlib.h>

#include <algorithm>

#include "math/check.h"
#include "math/usable_memory.h"
#include "paddle_lite/io/limits.h"
#include "paddle_lite/io/mapped_file.h"

namespace paddle_lite {

InputFile::InputFile(const std::filesystem::path& path)
    : name_(path == "-" ? "standard input" : path.string()),
      path_(path),
      file_(path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rbe"), gzclose) {
  if (!file_) FailOnFile(name_, "open");
  gzbuffer(file_.get(), 1 << 17);
}

void InputFile::RequireRoomFor(int64_t bytes) const {
  std::error_code has_no_size;
  const auto size = static_cast<int64_t>(file_size(path_, has_no_size));
  const bool is_gzipped = gzdirect(file_.get()) == 0;
  if (!has_no_size && is_gzipped) {
    const int64_t limit = std::max(kAlwaysUnpackedBytes, size * kMaxUnpackRatio);
    Require(
        bytes <= limit,
        "{}: its header says {}, but a gzipped file of its size may unpack to at most {}; if you "
        "trust it, unpack it first",
        name_, FormatBytes(bytes), FormatBytes(limit));
  }
  // A plain file that is cut short costs only what it holds, and reading it tells where it ends.
  const int64_t held = has_no_size || is_gzipped ? bytes : std::min(bytes, size);
  Require(held <= UsableMemory(),
          "{}: out of memory: its data takes {}, and this process may use {}; data in a "
          ".safetensors file can be larger than memory",
          name_, FormatBytes(held), FormatBytes(UsableMemory()));
}

size_t InputFile::Append(size_t count, std::string& to) {
  constexpr size_t kMostAtOnce = 1 << 20;
  const size_t start = to.size();
  while (to.size() - start < count) {
    const size_t at = to.size();
    const size_t wanted = std::min(kMostAtOnce, count - (at - start));
    to.resize(at + wanted);
    const size_t got = gzfread(&to[at], 1, wanted, file_.get());
    to.resize(at + got);
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) FailOnFile(name_, "read");
    Require(status == Z_OK, "{}: the gzip data is {}", name_,
            status == Z_BUF_ERROR ? "cut short" : "damaged");
    if (got < wanted) break;
  }
  return to.size() - start;
}

}  // namespace paddle_lite
