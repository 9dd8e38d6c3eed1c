#pragma once

#include <cstdint>

// This program then has a malloc of its own. A sanitizer needs that place for itself.
#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define PADDLE_LITE_COUNTS_ALLOCATIONS true
#else
#define PADDLE_LITE_COUNTS_ALLOCATIONS false
#endif

namespace paddle_lite {

inline constexpr bool kCountsAllocations = PADDLE_LITE_COUNTS_ALLOCATIONS;

// So far, by all threads.
int64_t AllocationCount();

}  // namespace paddle_lite
