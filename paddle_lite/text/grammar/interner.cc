#include "paddle_lite/text/grammar/interner.h"

#include <algorithm>
#include <utility>

namespace paddle_lite::grammar {

uint32_t Interner::Intern(std::span<const uint32_t> words) {
  uint64_t mixed = words.size();
  for (const uint32_t word : words) mixed = (mixed + word + (mixed >> 32)) * 0x9E3779B97F4A7C15;
  const uint32_t hash = mixed >> 32;
  size_t at = hash & (slots_.size() - 1);
  for (; slots_[at].id != kFree; at = (at + 1) & (slots_.size() - 1)) {
    if (slots_[at].hash == hash && std::ranges::equal((*this)[slots_[at].id], words))
      return slots_[at].id;
  }
  slots_[at] = {hash, size()};
  words_.insert(words_.end(), words.begin(), words.end());
  starts_.push_back(words_.size());
  if (2 * size_t{size()} > slots_.size()) Grow();
  return size() - 1;
}

void Interner::Grow() {
  for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
    if (slot.id == kFree) continue;
    size_t at = slot.hash & (slots_.size() - 1);
    while (slots_[at].id != kFree) at = (at + 1) & (slots_.size() - 1);
    slots_[at] = slot;
  }
}

}  // namespace paddle_lite::grammar
