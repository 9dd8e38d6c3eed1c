#pragma once

#include <cstdint>
#include <string>

#include "base/cgroup.h"
#include "base/platform.h"

namespace paddle_lite {

// The bytes that this process may use: the machine's RAM and swap, or less if a cgroup or
// `ulimit -v` sets a limit.
int64_t UsableMemory();

// How many more bytes the process can take: what it has not used of the machine's RAM, of its
// container's, and of `ulimit -v` and `ulimit -d`. Swap does not count.
int64_t SpareMemory();

// The bytes of the machine's RAM and swap that fit within the limits.
int64_t MemoryWithinLimits(const MachineMemory& machine, const CgroupLimits& limits);

// For example "512 bytes" or "1.5 GiB".
std::string FormatBytes(double bytes);

}  // namespace paddle_lite
