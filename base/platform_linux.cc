#include <fcntl.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <string>

#include "base/platform.h"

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

int OpenUnnamedFile(const std::filesystem::path& folder, unsigned mode) {
  if (access("/proc/self/fd", X_OK) != 0) return -1;  // NameUnnamedFile needs it.
  return open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
}

bool NameUnnamedFile(int descriptor, const std::filesystem::path& path) {
  const std::string link = "/proc/self/fd/" + std::to_string(descriptor);
  return linkat(AT_FDCWD, link.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

bool HasArmDotProduct() {
#ifdef HWCAP_ASIMDDP
  return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#else
  return false;
#endif
}

}  // namespace paddle_lite
