#pragma once

#include <cstdint>
#include <string>

#include "base/cgroup.h"
#include "base/platform.h"

namespace paddle_lite {

// The bytes that this process may use: the machine's RAM and swap, or less if a cgroup or
// `ulimit -v` sets a limit.
int64_t UsableMemory();

// The bytes of the machine's RAM and swap that fit within the limits.
int64_t MemoryWithinLimits(const MachineMemory& machine, const CgroupLimits& limits);

// For example "512 bytes" or "1.5 GiB".
std::string FormatBytes(double bytes);

}  // namespace paddle_lite
