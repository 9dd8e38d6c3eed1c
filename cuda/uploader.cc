#include "cuda/uploader.h"

#include <algorithm>
#include <cstring>

namespace paddle_lite::gpu {

Uploader::Uploader(const Stream& compute)
    : compute_(compute),
      transfer_(compute.card()),
      pinned_(compute.AllocatePinned(kSlots * kSlotBytes)),
      staging_(compute.AllocateOnDevice(kSlots * kSlotBytes)),
      staged_(compute.card()) {
  emptied_.reserve(kSlots);
  for (int64_t slot = 0; slot < kSlots; ++slot) emptied_.emplace_back(compute.card());
}

void Uploader::Upload(std::span<const std::byte> from, std::byte* to) {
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

}  // namespace paddle_lite::gpu
