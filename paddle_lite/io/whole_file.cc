#include "paddle_lite/io/whole_file.h"

#include "paddle_lite/io/random_access_file.h"

namespace paddle_lite {

WholeFile::WholeFile(const std::filesystem::path& path) {
  const RandomAccessFile file(path);
  data_ = file.ReadCopy(0, file.size());
  size_ = file.size();
}

}  // namespace paddle_lite
