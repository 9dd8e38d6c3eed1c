#include "math/cpu_count.h"

#include <sched.h>

#include <algorithm>
#include <cstdint>
#include <fstream>

#include "math/portable.h"

namespace paddle_lite {

std::optional<int> ReadCpuQuota(const std::filesystem::path& folder) {
  int64_t quota = 0;  // No limit reads as "max" or -1.
  int64_t period = 0;
  if (std::ifstream both(folder / "cpu.max"); both) {
    both >> quota >> period;
  } else {
    std::ifstream(folder / "cpu/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(DivideRoundingUp(quota, period));
}

int UsableCpuCount() {
  cpu_set_t allowed;
  const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  return std::min(cores, ReadCpuQuota("/sys/fs/cgroup").value_or(cores));
}

}  // namespace paddle_lite
