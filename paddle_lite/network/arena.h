#pragma once

#include <cstdint>
#include <span>

namespace paddle_lite {

// Memory that is in use from one moment of a step to another, both included.
struct LiveRange {
  int64_t bytes = 0;
  int first = 0;
  int last = 0;
  int64_t offset = 0;  // Set by PackArena.
};

// Gives each range an aligned offset, such that two overlap only if they are never in use at the
// same moment. Returns the size of the whole.
int64_t PackArena(std::span<LiveRange> live_ranges);

}  // namespace paddle_lite
