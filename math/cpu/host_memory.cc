#include <cstdlib>

#include "base/check.h"
#include "base/platform.h"
#include "base/usable_memory.h"
#include "math/cpu/context.h"

namespace paddle_lite::cpu {

Memory AllocateHostMemory(int64_t bytes) {
  constexpr int64_t kHugePage = 2 << 20;
  const int64_t alignment = bytes >= kHugePage / 4 ? kHugePage : kAlignment;
  const int64_t size = RoundUp(std::max<int64_t>(bytes, 1), alignment);
  // Linux may promise more than it has, and kill the process when the pages are touched.
  void* block =
      bytes < kHugePage || bytes <= UsableMemory() ? std::aligned_alloc(alignment, size) : nullptr;
  if (block == nullptr) throw Error(DescribeOutOfMemory(bytes, "on the CPU"));
  if (alignment == kHugePage) AdviseHugePages(block, size);
  return {static_cast<std::byte*>(block), std::free};
}

}  // namespace paddle_lite::cpu
