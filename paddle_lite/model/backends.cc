#include "paddle_lite/model/backends.h"

#include <utility>

#include "base/cgroup.h"
#include "base/module.h"
#include "cuda/cuda_backend.h"

namespace paddle_lite {
namespace {

std::unique_ptr<Backend> MakeCudaBackend(const GpuOptions& options) {
  void* entry = OpenModule({.file = "libpaddle_lite_cuda.so",
                            .entry = "PaddleLiteNewCudaBackend",
                            .name = "CUDA back end",
                            .purpose = "use a GPU",
                            .requirement = "the CUDA toolkit, version 12 or later"});
  return std::unique_ptr<Backend>(
      reinterpret_cast<decltype(&PaddleLiteNewCudaBackend)>(entry)(options));
}

}  // namespace

int ThreadCount(const RunOptions& run) { return run.threads == 0 ? UsableCpuCount() : run.threads; }

std::unique_ptr<Backend> MakeBackend(const RunOptions& run,
                                     std::shared_ptr<cpu::PackedWeightCache> packed_weights) {
  return run.use_gpu ? MakeCudaBackend(run.gpu)
                     : MakeCpuBackend(ThreadCount(run), std::move(packed_weights));
}

}  // namespace paddle_lite
