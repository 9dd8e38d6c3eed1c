// Shuffles data that is sorted, and too large for the shuffle buffer.
#pragma once

#include <array>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/batching/read_ahead.h"

namespace paddle_lite {

// Detects data that is sorted or grouped by some value, which a shuffle buffer smaller than the
// data cannot mix. It runs a chi-squared test of whether the values are distributed alike in all
// segments of the data, in constant memory.
class SortedDataDetector {
 public:
  void AddClass(int32_t id);
  void AddNumber(float value);
  // Call it after each buffer's worth of samples, and after the last sample.
  void EndSegment();

  // The effect, chi-squared per sample, is near 0 for shuffled data, and about 1 or more for sorted
  // data. For a rare class that comes last, it is about that class's share.
  bool IsSorted(double least_effect) const;

 private:
  static constexpr int kBinBits = 10;
  using Histogram = std::array<double, 1 << kBinBits>;

  Histogram segment_{};
  Histogram total_{};
  Histogram squares_{};  // For each bin, the sum over the segments of count² / the segment's size.
  double segment_count_ = 0;
};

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
