#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "cuda/runtime.h"

namespace paddle_lite::gpu {

// Brings data to the device without making the host wait for the step that is running.
//
// That step may still read the destination. So the data crosses the bus on a stream of its own,
// into a staging slot, and only a copy within the device takes its turn in the compute stream.
// The host waits only when it is a whole ring of slots ahead.
class Uploader {
 public:
  explicit Uploader(const Stream& compute);
  ~Uploader() { transfer_.FinishQuietly(); }

  void Upload(std::span<const std::byte> from, std::byte* to);

 private:
  static constexpr int64_t kSlots = 32;
  static constexpr int64_t kSlotBytes = 512 << 10;

  Stream compute_;
  Stream transfer_;
  Memory pinned_;
  Memory staging_;
  Event staged_;
  std::array<Event, kSlots> emptied_;
  int64_t slot_ = 0;
};

}  // namespace paddle_lite::gpu
