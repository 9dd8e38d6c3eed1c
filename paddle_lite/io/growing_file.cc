#include "paddle_lite/io/growing_file.h"

#include <cerrno>

#include "paddle_lite/io/atomic_file.h"
#include "paddle_lite/io/paths.h"

namespace paddle_lite {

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
