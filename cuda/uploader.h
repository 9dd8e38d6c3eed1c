#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "cuda/runtime.h"

namespace paddle_lite::gpu {

// Copies data to the device without making the host wait for the step that is running.
//
// That step may still be reading the destination. So the data first goes to a staging slot on a
// separate stream, and only a device-to-device copy is queued on the compute stream. The slots form
// a ring, and the host waits only when all of them are in use.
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
  std::vector<Event> emptied_;  // One for each slot.
  int64_t slot_ = 0;
};

}  // namespace paddle_lite::gpu
