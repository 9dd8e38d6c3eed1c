// Device memory, pinned memory, and the copies between them.

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "base/portable.h"
#include "tests/cuda/emulation/internal.h"

namespace paddle_lite::emulation {
namespace {

// New memory is filled with a pattern that is NaN as a float, and far out of range as an index.
constexpr uint32_t kPoison = 0x7ffa7ffa;

// Hands out blocks from one mapping, with gaps between them that AddressSanitizer watches.
class Arena {
 public:
  explicit Arena(int protection)
      : base_(static_cast<char*>(
            mmap(nullptr, kBytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))),
        protection_(protection) {
    madvise(base_, kBytes, MADV_HUGEPAGE);  // mprotect takes time for each page.
  }

  cudaError_t Allocate(void** block, size_t bytes) {
    DemandNotRecording();
    const std::lock_guard lock(machine_mutex);
    const size_t span = SpanOf(bytes);
    char* start = base_;
    for (const auto& [taken, other] : blocks_) {
      if (static_cast<size_t>(taken - start) >= span) break;
      start = taken + SpanOf(other.bytes);
    }
    if (span > kBytes - (start - base_)) return cudaErrorMemoryAllocation;

    SetOpen(true);
    ASAN_UNPOISON_MEMORY_REGION(start, span);
    if (machine.computes)
      std::fill_n(reinterpret_cast<uint32_t*>(start), span / sizeof kPoison, kPoison);
    ASAN_POISON_MEMORY_REGION(start + bytes, span - bytes);
    SetOpen(false);
    blocks_[start] = {bytes, current_card};
    ++machine.allocations;
    *block = start;
    return cudaSuccess;
  }

  // This does not wait for work that uses the block, because CUDA does not promise to.
  cudaError_t Free(void* block) {
    DemandNotRecording();
    const std::lock_guard lock(machine_mutex);
    const auto found = blocks_.find(static_cast<char*>(block));
    Demand(found != blocks_.end(), "freed memory that was not allocated");
    ASAN_POISON_MEMORY_REGION(block, found->second.bytes);
    blocks_.erase(found);
    return cudaSuccess;
  }

  bool Holds(const void* start, size_t bytes) const {
    const std::lock_guard lock(machine_mutex);
    const auto* first = static_cast<const char*>(start);
    auto block = blocks_.upper_bound(first);
    if (block == blocks_.begin()) return false;
    --block;
    return first + bytes <= block->first + block->second.bytes &&
           block->second.card == current_card;
  }

  void SetOpen(bool open) const {
    Demand(mprotect(base_, kBytes, open ? PROT_READ | PROT_WRITE : protection_) == 0,
           "cannot map memory");
  }

 private:
  struct Block {
    size_t bytes;
    int card;
  };

  static constexpr size_t kBytes = size_t{4} << 30;
  static constexpr int64_t kGap = 256;  // Also the alignment that CUDA promises.

  static size_t SpanOf(size_t bytes) { return RoundUp(static_cast<int64_t>(bytes), kGap) + kGap; }

  char* base_;
  int protection_;
  std::map<char*, Block, std::less<>> blocks_;
};

Arena device_memory(PROT_NONE);
Arena pinned_memory(PROT_READ | PROT_WRITE);

}  // namespace

bool IsOnDevice(const void* start, size_t bytes) { return device_memory.Holds(start, bytes); }

void SetDeviceMemoryOpen(bool open) { device_memory.SetOpen(open); }

}  // namespace paddle_lite::emulation

namespace emulation = paddle_lite::emulation;

cudaError_t cudaMalloc(void** block, size_t bytes) {
  return emulation::device_memory.Allocate(block, bytes);
}

cudaError_t cudaFree(void* block) { return emulation::device_memory.Free(block); }

cudaError_t cudaMallocHost(void** block, size_t bytes) {
  return emulation::pinned_memory.Allocate(block, bytes);
}

cudaError_t cudaFreeHost(void* block) { return emulation::pinned_memory.Free(block); }

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  emulation::Demand(emulation::IsOnDevice(to, bytes), "a memset is outside device memory");
  emulation::Enqueue(stream, [=] { std::memset(to, value, bytes); });
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind direction,
                            cudaStream_t stream) {
  return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, direction, stream);
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind direction,
                              cudaStream_t stream) {
  using emulation::Demand;
  Demand(width <= to_pitch && width <= from_pitch, "a copy's rows are wider than their pitch");
  const size_t from_bytes = (height - 1) * from_pitch + width;
  const size_t to_bytes = (height - 1) * to_pitch + width;
  Demand(direction == cudaMemcpyHostToDevice ? emulation::pinned_memory.Holds(from, from_bytes)
                                             : emulation::IsOnDevice(from, from_bytes),
         "a copy's source is not in the pinned or device memory that its direction says");
  Demand(emulation::IsOnDevice(to, to_bytes) == (direction != cudaMemcpyDeviceToHost),
         "a copy's destination is not where its direction says");
  emulation::Enqueue(stream, [=] {
    for (size_t row = 0; row < height; ++row) {
      std::memcpy(static_cast<char*>(to) + row * to_pitch,
                  static_cast<const char*>(from) + row * from_pitch, width);
    }
  });
  return cudaSuccess;
}
