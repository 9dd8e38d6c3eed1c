#include "tests/paddle_lite/allocation_count.h"

#include <atomic>
#include <cstdlib>

namespace {
std::atomic<int64_t> allocation_count = 0;
}  // namespace

#if PADDLE_LITE_COUNTS_ALLOCATIONS
extern "C" {
void* __libc_malloc(size_t size);
void* __libc_memalign(size_t alignment, size_t size);

void* malloc(size_t size) noexcept {
  ++allocation_count;
  return __libc_malloc(size);
}

void* aligned_alloc(size_t alignment, size_t size) noexcept {
  ++allocation_count;
  return __libc_memalign(alignment, size);
}
}
#endif

int64_t paddle_lite::AllocationCount() { return allocation_count; }
