#include "paddle_lite/network/arena.h"

#include <algorithm>
#include <vector>

#include "math/backend.h"

namespace paddle_lite {

// The largest first, each into the lowest gap that fits it.
int64_t PackArena(std::span<Tenancy> tenancies) {
  std::vector<Tenancy*> by_size;
  for (Tenancy& tenancy : tenancies) by_size.push_back(&tenancy);
  std::ranges::stable_sort(by_size, std::greater(), &Tenancy::bytes);

  std::vector<const Tenancy*> by_offset;
  int64_t size = 0;
  for (Tenancy* tenancy : by_size) {
    int64_t offset = 0;
    for (const Tenancy* other : by_offset) {
      if (other->last < tenancy->first || tenancy->last < other->first) continue;
      if (offset + tenancy->bytes <= other->offset) break;
      offset = std::max(offset, RoundUp(other->offset + other->bytes, kAlignment));
    }
    tenancy->offset = offset;
    by_offset.insert(std::ranges::upper_bound(by_offset, offset, {}, &Tenancy::offset), tenancy);
    size = std::max(size, offset + tenancy->bytes);
  }
  return size;
}

}  // namespace paddle_lite
