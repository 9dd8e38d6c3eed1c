#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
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
  explicit Uploader(const Stream& compute)
      : compute_(compute),
        transfer_(compute.card()),
        pinned_(compute.AllocatePinned(kSlots * kSlotBytes)),
        staging_(compute.AllocateOnDevice(kSlots * kSlotBytes)),
        staged_(compute.card()) {
    emptied_.reserve(kSlots);
    for (int64_t slot = 0; slot < kSlots; ++slot) emptied_.emplace_back(compute.card());
  }

  ~Uploader() { transfer_.FinishQuietly(); }

  void Upload(std::span<const std::byte> from, std::byte* to) {
    for (int64_t done = 0; done < std::ssize(from); done += kSlotBytes) {
      const int64_t bytes = std::min(std::ssize(from) - done, int64_t{kSlotBytes});
      std::byte* pinned = pinned_.get() + slot_ * kSlotBytes;
      std::byte* staging = staging_.get() + slot_ * kSlotBytes;

      emptied_[slot_].Wait();
      std::memcpy(pinned, from.data() + done, bytes);
      transfer_.Copy(pinned, staging, bytes, cudaMemcpyHostToDevice);
      compute_.Follow(transfer_, staged_);
      compute_.Copy(staging, to + done, bytes, cudaMemcpyDeviceToDevice);
      compute_.Mark(emptied_[slot_]);
      slot_ = (slot_ + 1) % kSlots;
    }
  }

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
