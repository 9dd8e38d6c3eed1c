// The settings and counters of the emulated machine that tests may use.
#pragma once

#include <cstdint>

namespace paddle_lite::emulation {

struct Machine {
  int driver_version = 13000;
  int cards = 1;
  int card_in_use = 0;

  // Counts since the program began.
  int64_t allocations = 0;
  int64_t kernel_launches = 0;  // By the host; those inside a graph do not count again.
  int64_t graph_launches = 0;
  int64_t work_done = 0;  // Work is done only when the host waits for it.
};

extern Machine machine;

}  // namespace paddle_lite::emulation
