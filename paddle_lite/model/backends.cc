#include "paddle_lite/model/backends.h"

#include <dlfcn.h>

#include <utility>

#include "cuda/cuda_backend.h"
#include "math/check.h"
#include "math/cpu/cpu_backend.h"
#include "math/cpu_count.h"

namespace paddle_lite {
namespace {

constexpr const char* kCudaModule = "libpaddle_lite_cuda.so";

std::unique_ptr<Backend> MakeCudaBackend(const GpuOptions& options) {
  RequireSharedLibrary("use a GPU");
  // The module is never unloaded, because memory that it allocated may outlive the back end.
  void* module = dlopen(kCudaModule, RTLD_NOW);
  void* entry = module == nullptr ? nullptr : dlsym(module, "PaddleLiteNewCudaBackend");
  if (entry == nullptr) {
    const std::string_view reason = dlerror();  // The reason begins with the file that is at fault.
    Require(!reason.starts_with(kCudaModule),
            "cannot use a GPU: this build of paddle_lite has no CUDA back end ({}); install the "
            "CUDA toolkit, version 12 or later, and build again",
            kCudaModule);
    Fail("cannot use a GPU: the CUDA back end does not load: {}", reason);
  }
  return std::unique_ptr<Backend>(
      reinterpret_cast<decltype(&PaddleLiteNewCudaBackend)>(entry)(options));
}

}  // namespace

void RequireSharedLibrary(std::string_view to_do) {
  Dl_info code{};
  Require(dladdr(kCudaModule, &code) != 0 && std::filesystem::path(code.dli_fname)
                                                 .filename()
                                                 .string()
                                                 .starts_with("libpaddle_lite.so"),
          "cannot {}: that needs the shared library, and this program has the static one", to_do);
}

int ThreadCount(const RunOptions& run) { return run.threads == 0 ? UsableCpuCount() : run.threads; }

std::unique_ptr<Backend> MakeBackend(const RunOptions& run,
                                     std::shared_ptr<cpu::PackedWeightCache> packed_weights) {
  return run.use_gpu ? MakeCudaBackend(run.gpu)
                     : MakeCpuBackend(ThreadCount(run), std::move(packed_weights));
}

}  // namespace paddle_lite
