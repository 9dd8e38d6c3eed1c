#include "paddle_lite/batching/sorted_data.h"

#include <fcntl.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <system_error>
#include <utility>

#include "paddle_lite/batching/batch_source.h"

namespace paddle_lite {

void SortedDataDetector::AddClass(int32_t id) {
  ++segment_[static_cast<uint32_t>(id) % segment_.size()];
}

// A float's top bits are its sign and its magnitude, which makes bins for numbers of any scale.
void SortedDataDetector::AddNumber(float value) {
  ++segment_[std::bit_cast<uint32_t>(value) >> (32 - kBinBits)];
}

void SortedDataDetector::EndSegment() {
  const double size = std::accumulate(segment_.begin(), segment_.end(), 0.0);
  if (size == 0) return;
  for (size_t bin = 0; bin < segment_.size(); ++bin) {
    total_[bin] += segment_[bin];
    squares_[bin] += segment_[bin] * segment_[bin] / size;
  }
  segment_ = {};
  ++segment_count_;
}

bool SortedDataDetector::IsSorted(double least_effect) const {
  constexpr double kStandardErrors = 4;
  double samples = 0;
  double bins = 0;
  double effect = -1;
  for (size_t bin = 0; bin < total_.size(); ++bin) {
    if (total_[bin] == 0) continue;
    samples += total_[bin];
    effect += squares_[bin] / total_[bin];
    ++bins;
  }
  if (bins < 2 || segment_count_ < 2) return false;
  const double degrees_of_freedom = (bins - 1) * (segment_count_ - 1);
  const double by_chance = degrees_of_freedom + kStandardErrors * std::sqrt(2 * degrees_of_freedom);
  return effect > least_effect + by_chance / samples;
}

ShuffleFile::ShuffleFile(std::string data_name) : data_name_(std::move(data_name)) {
  std::error_code error;
  folder_ = std::filesystem::temp_directory_path(error);
  errno = error.value();
  Check(!error);
  std::string path = folder_ / "paddle_lite.XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  Check(descriptor >= 0);
  unlink(path.c_str());
  file_.reset(fdopen(descriptor, "w+b"));
  Check(file_ != nullptr);
}

void ShuffleFile::Check(bool has_succeeded) const {
  if (has_succeeded) return;
  const std::string cause = std::generic_category().message(errno);
  Fail(
      "{}: the rows are sorted and do not fit the buffer, so they are shuffled through a temporary "
      "file, but {} cannot hold it: {}. Set TMPDIR to a folder with room, or raise buffer_mb",
      data_name_, folder_.empty() ? "TMPDIR" : folder_.string(), cause);
}

void ShuffleFile::Append(const Sample& sample) {
  block_.push_back(static_cast<int32_t>(sample.size()));
  block_.insert(block_.end(), sample.begin(), sample.end());
}

void ShuffleFile::EndBlock() {
  if (block_.empty()) return;
  Check(std::fwrite(block_.data(), sizeof(int32_t), block_.size(), file_.get()) == block_.size());
  starts_.push_back(starts_.back() + std::ssize(block_));
  block_.clear();
}

void ShuffleFile::Start(uint64_t key) {
  Check(std::fflush(file_.get()) == 0);
  OrderSamples(std::ssize(starts_) - 1, key, order_);
  next_block_ = 0;
  unread_ = {};
}

bool ShuffleFile::Next(Sample& sample) {
  if (unread_.empty()) {
    if (next_block_ == order_.size()) return false;
    const int64_t block = order_[next_block_++];
    block_.resize(starts_[block + 1] - starts_[block]);
    const std::span<std::byte> bytes = std::as_writable_bytes(std::span(block_));
    Check(pread(fileno(file_.get()), bytes.data(), bytes.size(),
                starts_[block] * int64_t{sizeof(int32_t)}) == std::ssize(bytes));
    unread_ = block_;
  }
  const std::span<const int32_t> words = unread_.subspan(1, unread_[0]);
  sample.assign(words.begin(), words.end());
  unread_ = unread_.subspan(1 + words.size());
  return true;
}

}  // namespace paddle_lite
