#include "base/usable_memory.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>

namespace paddle_lite {

int64_t MemoryWithinLimits(const MachineMemory& machine, const CgroupLimits& limits) {
  const int64_t ram = std::min(machine.ram_bytes, limits.ram_bytes);
  const int64_t swap = std::min(machine.swap_bytes, limits.swap_bytes);
  return std::min(ram + swap, limits.ram_and_swap_bytes);
}

int64_t UsableMemory() {
  static const int64_t kAvailable = MemoryWithinLimits(InstalledMemory(), OwnCgroupLimits());
  rlimit address_space{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &address_space);
  return static_cast<int64_t>(std::min<rlim_t>(kAvailable, address_space.rlim_cur));
}

std::string FormatBytes(double bytes) {
  std::string text = fmt::format("{:.0f} bytes", bytes);
  for (const char* unit : {"KiB", "MiB", "GiB", "TiB"}) {
    bytes /= 1024;
    if (bytes >= 1) text = fmt::format("{:.1f} {}", bytes, unit);
  }
  return text;
}

}  // namespace paddle_lite
