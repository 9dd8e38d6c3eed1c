#include "base/usable_memory.h"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>
#include <fstream>
#include <utility>

#include <algorithm>

namespace paddle_lite {

int64_t SpareMemory() {
  int64_t mapped = 0;  // These three are in pages.
  int64_t resident = 0;
  int64_t data = 0;
  int64_t other = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident >> other >> other >> other >> data;
  const int64_t page_bytes = sysconf(_SC_PAGESIZE);
  int64_t spare =
      MemoryWithinLimits({.ram_bytes = InstalledMemory().ram_bytes}, OwnCgroupLimits()) -
      resident * page_bytes;
  for (const auto& [resource, used] : {std::pair(RLIMIT_AS, mapped), {RLIMIT_DATA, data}}) {
    rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(resource, &limit);
    const auto bytes = static_cast<int64_t>(std::min<rlim_t>(limit.rlim_cur, INT64_MAX));
    spare = std::min(spare, bytes - used * page_bytes);
  }
  return std::max<int64_t>(spare, 0);
}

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
