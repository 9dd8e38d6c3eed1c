#include "paddle_lite/batching/read_ahead.h"

namespace paddle_lite {

ReadAhead::ReadAhead(std::function<bool(Sample&)> read)
    : read_(std::move(read)), thread_([this] { Produce(); }) {}

ReadAhead::~ReadAhead() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void ReadAhead::Fill(Chunk& chunk) {
  constexpr size_t kMostSamples = 1024;
  constexpr size_t kMostWords = 1 << 18;
  chunk.samples.resize(kMostSamples);
  chunk.count = 0;
  try {
    for (size_t words = 0; chunk.count < kMostSamples && words < kMostWords;) {
      chunk.is_last = !read_(chunk.samples[chunk.count]);
      if (chunk.is_last) return;
      words += chunk.samples[chunk.count++].size();
    }
  } catch (...) {
    chunk.error = std::current_exception();
    chunk.is_last = true;
  }
}

void ReadAhead::Produce() {
  Chunk filling;
  for (bool is_last = false; !is_last;) {
    Fill(filling);
    is_last = filling.is_last;
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return !is_waiting_ || stopping_; });
    if (stopping_) return;
    std::swap(filling, waiting_);
    is_waiting_ = true;
    changed_.notify_all();
  }
}

bool ReadAhead::Next(Sample& sample) {
  while (taken_ == taking_.count) {
    if (taking_.error) std::rethrow_exception(taking_.error);
    if (taking_.is_last) return false;
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return is_waiting_; });
    std::swap(taking_, waiting_);
    taken_ = 0;
    is_waiting_ = false;
    changed_.notify_all();
  }
  std::swap(sample, taking_.samples[taken_++]);
  return true;
}

}  // namespace paddle_lite
