#include "paddle_lite/network/arena.h"

#include <algorithm>
#include <vector>

#include "math/backend.h"

namespace paddle_lite {
namespace {

// Threads divide a matrix by its rows. One that lay across another's place would have each thread
// write lines that are in another's cache, which between some cores takes as long as the work. So
// a matrix that may still be cached hands its place only to one of its own size.
constexpr int64_t kLargestCached = 4 << 20;

// The largest first, each into the lowest gap from `start` on that fits it. Returns the end.
int64_t PackFrom(int64_t start, std::span<LiveRange* const> by_size) {
  std::vector<const LiveRange*> by_offset;
  int64_t end = start;
  for (LiveRange* range : by_size) {
    int64_t offset = start;
    for (const LiveRange* other : by_offset) {
      if (other->last < range->first || range->last < other->first) continue;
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
    const auto last = std::find_if(first, by_size.end(), [&](const LiveRange* range) {
      return range->bytes != (*first)->bytes && range->bytes <= kLargestCached;
    });
    size = PackFrom(RoundUp(size, kAlignment), {first, last});
    first = last;
  }
  return size;
}

}  // namespace paddle_lite
