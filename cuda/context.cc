#include "cuda/context.h"

#include "base/check.h"

namespace paddle_lite::gpu {
namespace {

constexpr int64_t kBlocksPerMultiprocessor = 32;

}  // namespace

Context::Context(const GpuOptions& options)
    : options_(options),
      stream_(ResolveCard(options.card)),
      faults_(stream_),
      blas_(stream_, options),
      most_blocks_(kBlocksPerMultiprocessor *
                   CardAttribute(stream_.card(), cudaDevAttrMultiProcessorCount)),
      card_bytes_(MemoryOfCard(stream_.card())),
      counters_(stream_.AllocateOnDevice(kCounters * sizeof(unsigned))) {
  stream_.Fill(counters(), 0, kCounters * sizeof(unsigned));
}

std::byte* Context::Reserve(Room& room, int64_t bytes) {
  if (bytes > room.bytes) {
    Require(!recording_,
            "a replayed step has other operands than before, but Forget was not called");
    const int64_t roomy = bytes + bytes / 2;  // The slack lets batches vary in size.
    room = {stream_.AllocateOnDevice(roomy), roomy};
  }
  return room.memory.get();
}

}  // namespace paddle_lite::gpu
