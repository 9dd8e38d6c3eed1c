// The CPU and memory limits that Docker, Kubernetes, systemd and Slurm set through cgroups.
#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>

namespace paddle_lite {

struct CgroupLimits {
  static constexpr int64_t kUnlimited = std::numeric_limits<int64_t>::max();

  int64_t cpus = kUnlimited;  // The CPU quota, rounded up to whole CPUs.
  int64_t ram_bytes = kUnlimited;
  int64_t swap_bytes = kUnlimited;          // Only cgroup v2 has this limit.
  int64_t ram_and_swap_bytes = kUnlimited;  // Only cgroup v1 has this one.
};

// The tightest limits of this process's cgroup and of its ancestors, in cgroup v1 and v2. It reads
// proc/self/cgroup, proc/self/mountinfo and the mounts that they name, all under `root`.
CgroupLimits ReadCgroupLimits(const std::filesystem::path& root);

// ReadCgroupLimits("/"), read on the first call.
const CgroupLimits& OwnCgroupLimits();

// The number of CPUs that this process may use: those of its affinity mask, or fewer if a cgroup
// sets a CPU quota. With more spinning threads than that, the kernel would throttle the process.
int UsableCpuCount();

}  // namespace paddle_lite
