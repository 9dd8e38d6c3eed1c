#include <sched.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

#include "math/platform.h"

namespace paddle_lite {

CpuSet AllowedCpus() {
  CpuSet cpus;
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return cpus;
  for (size_t cpu = 0; cpu < cpus.size(); ++cpu) cpus[cpu] = CPU_ISSET(cpu, &allowed);
  return cpus;
}

MachineMemory InstalledMemory() {
  struct sysinfo info{};
  sysinfo(&info);
  return {.ram_bytes = static_cast<int64_t>(info.totalram * info.mem_unit),
          .swap_bytes = static_cast<int64_t>(info.totalswap * info.mem_unit)};
}

void AdviseHugePages(void* block, int64_t bytes) { madvise(block, bytes, MADV_HUGEPAGE); }

}  // namespace paddle_lite
