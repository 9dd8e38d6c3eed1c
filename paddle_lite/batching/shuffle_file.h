#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/batching/read_ahead.h"

namespace paddle_lite {

// Encoded samples in a temporary file, in short blocks that are read in a random order. A shuffle
// buffer behind it then holds samples from all over the data, however that is sorted. The file has
// no name, so even a killed process leaves nothing behind.
class ShuffleFile {
 public:
  // `data_name` is for messages.
  explicit ShuffleFile(std::string data_name);

  void Append(const Sample& sample);
  // Call it after the last sample too.
  void EndBlock();

  // Starts a reading, whose order depends only on the key.
  void Start(uint64_t key);
  // Returns false at the end.
  bool Next(Sample& sample);

 private:
  void Check(bool has_succeeded) const;

  std::string data_name_;
  std::filesystem::path folder_;
  std::unique_ptr<FILE, int (*)(FILE*)> file_{nullptr, std::fclose};
  std::vector<int64_t> starts_ = {0};  // Of each block, and then the end, in words.
  std::vector<int64_t> order_;
  size_t next_block_ = 0;
  std::vector<int32_t> block_;  // Each sample's size, and then its words.
  std::span<const int32_t> unread_;
};

}  // namespace paddle_lite
