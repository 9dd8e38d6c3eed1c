#include "paddle_lite/model/backends.h"

#include <dlfcn.h>

#include <utility>

#include "base/check.h"
#include "base/cpu_count.h"
#include "cuda/cuda_backend.h"
#include "math/cpu/cpu_backend.h"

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

void RequireSharedLibrary(std::string_view to_do) {
  static const char kInThisLibrary = 0;
  Dl_info code{};
  Require(dladdr(&kInThisLibrary, &code) != 0 && std::filesystem::path(code.dli_fname)
                                                     .filename()
                                                     .string()
                                                     .starts_with("libpaddle_lite.so"),
          "cannot {}: that needs the shared library, and this program has the static one", to_do);
}

void* OpenModule(const OptionalModule& module) {
  RequireSharedLibrary(module.purpose);
  void* library = dlopen(module.file, RTLD_NOW);
  if (void* entry = library == nullptr ? nullptr : dlsym(library, module.entry)) return entry;
  const std::string_view reason = dlerror();  // The reason begins with the file that is at fault.
  Require(!reason.starts_with(module.file),
          "cannot {}: this build of paddle_lite has no {} ({}); install {}, and build again",
          module.purpose, module.name, module.file, module.requirement);
  Fail("cannot {}: the {} does not load: {}", module.purpose, module.name, reason);
}

int ThreadCount(const RunOptions& run) { return run.threads == 0 ? UsableCpuCount() : run.threads; }

std::unique_ptr<Backend> MakeBackend(const RunOptions& run,
                                     std::shared_ptr<cpu::PackedWeightCache> packed_weights) {
  return run.use_gpu ? MakeCudaBackend(run.gpu)
                     : MakeCpuBackend(ThreadCount(run), std::move(packed_weights));
}

}  // namespace paddle_lite
