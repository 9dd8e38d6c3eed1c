#pragma once

#include <cstdint>
#include <span>

namespace paddle_lite {

// A buffer that is in use from the time `first` to the time `last`, both included. plan.cc says how
// a step is divided into times.
struct LiveRange {
  int64_t bytes = 0;
  int first = 0;
  int last = 0;
  int64_t offset = 0;  // Set by PackArena.
  // A buffer whose contents are recomputed is in use for a second interval. Otherwise that is
  // empty.
  int second_first = 0;
  int second_last = -1;
};

// Gives each buffer an aligned offset in one allocation, the arena. Two buffers share memory only
// if their live ranges do not overlap. Returns the size of the arena.
int64_t PackArena(std::span<LiveRange> live_ranges);

}  // namespace paddle_lite
