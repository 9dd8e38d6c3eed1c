#pragma once

namespace paddle_lite {

// The number of CPUs that this process may use: those of its affinity mask, or fewer if a cgroup
// sets a CPU quota. With more spinning threads than that, the kernel would throttle the process.
int UsableCpuCount();

}  // namespace paddle_lite
