#pragma once

#include <cstdint>

#include "cuda/faults.h"

namespace paddle_lite::gpu {

// Records a fault for the host. FaultKind says what the numbers mean. Two reports from one launch
// must either differ in the first number or be identical.
__device__ inline void Report(const FaultSite& site, int64_t first, int64_t second, int64_t third) {
  FaultRecord& record = *site.record;
  if (record.closed != kNoFault) return;
  const AtomicWord owner = atomicCAS(&record.owner, kNoFault, site.ticket);
  if (owner == kNoFault) {
    record.origin = site.origin;
  } else if (owner != site.ticket) {
    return;
  }
  const AtomicWord order = static_cast<AtomicWord>(first) << 32;
  atomicMin(&record.details[0], order | static_cast<uint32_t>(second));
  atomicMin(&record.details[1], order | static_cast<uint32_t>(third));
}

}  // namespace paddle_lite::gpu
