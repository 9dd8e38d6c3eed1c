#include "paddle_lite/runtime/backends.h"

#include "math/check.h"
#include "math/cpu/cpu_backend.h"
#include "math/cpu_count.h"

namespace paddle_lite {

int ThreadCount(const RunOptions& run) { return run.threads == 0 ? UsableCpuCount() : run.threads; }

std::unique_ptr<Backend> MakeBackend(const RunOptions& run) {
  Require(!run.use_gpu, "cannot use a GPU: this build of paddle_lite has no CUDA back end");
  return MakeCpuBackend(ThreadCount(run));
}

}  // namespace paddle_lite
