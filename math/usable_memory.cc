#include "math/usable_memory.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <fstream>

namespace paddle_lite {

std::optional<int64_t> ReadMemoryLimit(const std::filesystem::path& folder) {
  for (const char* name : {"memory.max", "memory/memory.limit_in_bytes"}) {
    int64_t limit = 0;  // No limit reads as "max", or as a huge number.
    if (std::ifstream(folder / name) >> limit && limit > 0) return limit;
  }
  return std::nullopt;
}

int64_t UsableMemory() {
  static const int64_t kInstalled = [] {
    struct sysinfo info{};
    sysinfo(&info);
    const auto memory = static_cast<int64_t>(info.totalram * info.mem_unit);
    return std::min(memory, ReadMemoryLimit("/sys/fs/cgroup").value_or(memory)) +
           static_cast<int64_t>(info.totalswap * info.mem_unit);
  }();
  rlimit address_space{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &address_space);
  return static_cast<int64_t>(std::min<rlim_t>(kInstalled, address_space.rlim_cur));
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
