#include "cuda/context.h"

#include "math/check.h"

namespace paddle_lite::gpu {
namespace {

constexpr int64_t kBlocksPerMultiprocessor = 32;

}  // namespace

Context::Context(const GpuOptions& options)
    : options_(options),
      faults_(stream_),
      blas_(stream_, options),
      most_blocks_(kBlocksPerMultiprocessor * CardAttribute(cudaDevAttrMultiProcessorCount)) {}

void Context::ReserveScratch(int64_t bytes) {
  if (bytes <= scratch_bytes_) return;
  Require(!recording_, "a replayed step has other operands than before, but Forget was not called");
  const int64_t roomy = bytes + bytes / 2;  // The slack lets batches vary in size.
  scratch_ = stream_.AllocateOnDevice(roomy);
  scratch_bytes_ = roomy;
}

}  // namespace paddle_lite::gpu
