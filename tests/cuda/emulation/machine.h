// The settings and counters of the emulated machine that tests may use.
#pragma once

#include <cstdint>

namespace paddle_lite::emulation {

struct Machine {
  int driver_version = 13000;
  int cards = 1;
  int generation = 8;                        // The first digit of the compute capability.
  int64_t memory_bytes = int64_t{80} << 30;  // What a card claims to have.
  bool fuses_bias = true;                    // Whether cuBLASLt has a kernel for that.
  bool is_unloading = false;                 // As after the runtime's own exit handler.
  bool computes = true;                      // If false, kernels and products are only counted.

  // Counts since the program began.
  int64_t allocations = 0;
  // Of kernels and products, by the host. Those inside a graph do not count again.
  int64_t kernel_launches = 0;
  int64_t graph_launches = 0;
  int64_t work_done = 0;  // Work is done only when the host waits for it.
};

extern Machine machine;

// Replaces the machine for as long as it lives.
class UsingMachine {
 public:
  explicit UsingMachine(const Machine& other) : usual_(machine) { machine = other; }
  UsingMachine(const UsingMachine&) = delete;
  UsingMachine& operator=(const UsingMachine&) = delete;
  ~UsingMachine() { machine = usual_; }

 private:
  Machine usual_;
};

}  // namespace paddle_lite::emulation
