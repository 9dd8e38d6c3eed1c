#include "paddle_lite/batching/change_detection.h"

#include <xxhash.h>

#include "base/check.h"

namespace paddle_lite {

FileStamps::FileStamps(const std::vector<std::filesystem::path>& paths) {
  for (const std::filesystem::path& path : paths) {
    std::error_code unknown;  // Reading the file reports any error.
    if (path != "-" && is_regular_file(path, unknown)) stamps_.push_back(StampOf(path));
  }
}

FileStamps::Stamp FileStamps::StampOf(const std::filesystem::path& path) {
  std::error_code missing;  // Both calls then return a value that no file has.
  return {path, file_size(path, missing), last_write_time(path, missing)};
}

void FileStamps::RequireUnchanged() const {
  for (const Stamp& stamp : stamps_) {
    if (stamp != StampOf(stamp.path)) FailOnChangedData(stamp.path.string());
  }
}

bool ChunkChecksums::Matches(std::span<const Sample> chunk, bool is_last) {
  uint64_t checksum = is_last ? 1 : 0;
  for (const Sample& sample : chunk)
    checksum = XXH3_64bits_withSeed(sample.data(), sample.size() * sizeof(int32_t), checksum);
  if (is_complete_) {
    if (next_ == checksums_.size()) return false;
    return checksums_[next_++] == checksum;
  }
  checksums_.push_back(checksum);
  is_complete_ = is_last;
  return true;
}

void FailOnChangedData(const std::string& name, const std::string& cause) {
  Fail(
      "{}: the data has changed during the run{}; put it back, or train on a copy that nothing "
      "writes to",
      name, cause.empty() ? "" : " (" + cause + ")");
}

}  // namespace paddle_lite
