#include "paddle_lite/network/arena.h"

#include <algorithm>
#include <vector>

#include "math/backend.h"

namespace paddle_lite {
namespace {

// Threads split a matrix by its rows. If a matrix reused the memory of one of another size, each
// thread would write cache lines that another core still holds, which on some CPUs takes as long as
// the work itself. So a buffer that may still be in cache is only reused by one of the same size.
constexpr int64_t kLargestCached = 4 << 20;

// PackFrom takes quadratic time, so it gets at most this many buffers at once. The whole is then
// linear, and only a network with more buffers than this of one size needs a little more memory.
constexpr int64_t kMaxPackedAtOnce = 1024;

bool AreLiveTogether(const LiveRange& a, const LiveRange& b) {
  const auto meets_b = [&](int first, int last) {
    return std::max(first, b.first) <= std::min(last, b.last) ||
           std::max(first, b.second_first) <= std::min(last, b.second_last);
  };
  return meets_b(a.first, a.last) || meets_b(a.second_first, a.second_last);
}

// First fit: puts each buffer into the lowest gap from `start` on that holds it. Returns the end.
int64_t PackFrom(int64_t start, std::span<LiveRange* const> by_size) {
  std::vector<const LiveRange*> by_offset;
  int64_t end = start;
  for (LiveRange* range : by_size) {
    int64_t offset = start;
    for (const LiveRange* other : by_offset) {
      if (!AreLiveTogether(*other, *range)) continue;
      if (offset + range->bytes <= other->offset) break;
      offset = std::max(offset, RoundUp(other->offset + other->bytes, kAlignment));
    }
    range->offset = offset;
    by_offset.insert(std::ranges::upper_bound(by_offset, offset, {}, &LiveRange::offset), range);
    end = std::max(end, offset + range->bytes);
  }
  return end;
}

}  // namespace

int64_t PackArena(std::span<LiveRange> live_ranges) {
  std::vector<LiveRange*> by_size;
  for (LiveRange& range : live_ranges) by_size.push_back(&range);
  std::ranges::stable_sort(by_size, std::greater(), &LiveRange::bytes);

  int64_t size = 0;
  for (auto first = by_size.begin(); first != by_size.end();) {
    const auto limit = first + std::min<int64_t>(kMaxPackedAtOnce, by_size.end() - first);
    const auto last = std::find_if(first, limit, [&](const LiveRange* range) {
      return range->bytes != (*first)->bytes && range->bytes <= kLargestCached;
    });
    size = PackFrom(RoundUp(size, kAlignment), {first, last});
    first = last;
  }
  return size;
}

}  // namespace paddle_lite
