#include "paddle_lite/batching/read_ahead.h"

#include <atomic>
#include <utility>

#include "paddle_lite/batching/row_files.h"

namespace paddle_lite {
namespace {

constexpr size_t kMaxChunkSamples = 1024;
constexpr size_t kMaxChunkValues = 1 << 18;

// Unwinds the background thread when the ReadAhead is destroyed early.
struct ReadAheadStopped : std::exception {};

}  // namespace

ReadAhead::ReadAhead(Read read, Check check)
    : read_(std::move(read)), check_(std::move(check)), thread_([this] { Produce(); }) {}

ReadAhead::~ReadAhead() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void ReadAhead::Produce() {
  try {
    const OnIdle on_idle = [this] { OnIdleInput(); };
    for (Sample sample; read_(sample, on_idle);) {
      has_reported_idle_ = false;
      if (filling_.count == filling_.samples.size()) filling_.samples.emplace_back();
      filling_.values += sample.size();
      std::swap(sample, filling_.samples[filling_.count++]);
      if (filling_.count < kMaxChunkSamples && filling_.values < kMaxChunkValues) continue;
      CheckAndHandOver();
    }
    filling_.is_last = true;
    if (check_) check_(std::span(filling_.samples).first(filling_.count), true);
  } catch (...) {
    filling_.error = std::current_exception();
    filling_.is_last = true;
    if (check_) filling_.count = 0;
  }
  HandOver();
}

void ReadAhead::OnIdleInput() {
  if (!std::exchange(has_reported_idle_, true)) {
    filling_.ends_at_idle_input = true;
    CheckAndHandOver();
  }
  const std::lock_guard lock(mutex_);
  if (is_stopping_) throw ReadAheadStopped();
}

void ReadAhead::CheckAndHandOver() {
  if (check_) check_(std::span(filling_.samples).first(filling_.count), false);
  HandOver();
  const std::lock_guard lock(mutex_);
  if (is_stopping_) throw ReadAheadStopped();
}

void ReadAhead::HandOver() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return !is_ready_ || is_stopping_; });
  std::swap(filling_, ready_);
  filling_ = {std::move(filling_.samples)};
  is_ready_ = true;
  changed_.notify_all();
}

void ReadAhead::TakeChunk() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return is_ready_; });
  std::swap(taking_, ready_);
  taken_ = 0;
  is_ready_ = false;
  changed_.notify_all();
}

bool ReadAhead::Next(Sample& sample) {
  while (taken_ == taking_.count) {
    if (taking_.error) std::rethrow_exception(taking_.error);
    if (taking_.is_last) return false;
    TakeChunk();
  }
  std::swap(sample, taking_.samples[taken_++]);
  return true;
}

bool ReadAhead::IsInputIdle() {
  while (taken_ == taking_.count && !taking_.is_last) {
    if (const std::lock_guard lock(mutex_); taking_.ends_at_idle_input && !is_ready_) return true;
    TakeChunk();
  }
  return false;
}

bool ImageDecoder::Next(Sample& sample, const std::function<bool(Sample&)>& read) {
  if (next_ == count_ && !is_at_end_) ReadGroup(read);
  if (next_ == count_) return false;
  Row& row = rows_[next_++];
  if (row.error) std::rethrow_exception(row.error);
  std::swap(sample, row.sample);
  return true;
}

void ImageDecoder::Defer(const Encoder& encoder, const Fields& fields, size_t count_at,
                         std::string place) {
  rows_[count_].images.push_back(
      {&encoder, fields, fields.values[0], *fields.folder, count_at, std::move(place)});
}

void ImageDecoder::ReadGroup(const std::function<bool(Sample&)>& read) {
  constexpr size_t kRowsOfThread = 8;  // Enough to even out images of different sizes.
  rows_.resize(kRowsOfThread * pool_.threads());
  Reset();
  while (count_ < rows_.size() && !is_at_end_) {
    Row& row = rows_[count_];
    row.images.clear();
    row.error = nullptr;
    try {
      is_at_end_ = !read(row.sample);
    } catch (const Error&) {
      row.error = std::current_exception();
      is_at_end_ = true;
    }
    if (!is_at_end_ || row.error) ++count_;
  }
  std::atomic<size_t> untaken = 0;
  pool_.Run(pool_.threads(), [&](int /*task*/) {
    for (size_t i = untaken++; i < count_; i = untaken++) {
      Row& row = rows_[i];
      try {
        // The last image goes first, since putting one in moves those after it.
        for (; !row.images.empty(); row.images.pop_back()) Decode(row.images.back(), row.sample);
      } catch (const Error&) {
        row.error = std::current_exception();
      }
    }
  });
}

void ImageDecoder::Decode(Image& image, Sample& sample) {
  image.fields.values = {&image.value, 1};
  image.fields.folder = &image.folder;
  EncodingTally unused;
  Sample words;
  try {
    image.encoder->Encode(image.fields, unused, words);
  } catch (const Error& error) {
    FailAtPlace(image.place, error.what());
  }
  sample[image.count_at] = static_cast<int32_t>(words.size());
  sample.insert(sample.begin() + static_cast<int64_t>(image.count_at) + 1, words.begin(),
                words.end());
}

}  // namespace paddle_lite
