#include "paddle_lite/files/input_file.h"

#include <unistd.h>
#include <zlib.h>

#include <algorithm>

#include "math/check.h"
#include "paddle_lite/files/mapped_file.h"

namespace paddle_lite {

InputFile::InputFile(const std::filesystem::path& path)
    : name_(path == "-" ? "standard input" : path.string()),
      file_(path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rbe"), gzclose) {
  if (!file_) FailOnFile(name_, "open");
  gzbuffer(file_.get(), 1 << 17);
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
