#include "base/cpu_count.h"

#include <algorithm>
#include <cstdint>

#include "base/cgroup.h"
#include "base/platform.h"

namespace paddle_lite {

int UsableCpuCount() {
  const auto allowed = static_cast<int64_t>(AllowedCpus().count());
  return static_cast<int>(std::clamp<int64_t>(allowed, 1, OwnCgroupLimits().cpus));
}

}  // namespace paddle_lite
