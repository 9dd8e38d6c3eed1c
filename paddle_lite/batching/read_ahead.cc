#include "paddle_lite/batching/read_ahead.h"

#include <utility>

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

}  // namespace paddle_lite
