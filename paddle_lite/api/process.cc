#include "paddle_lite/api/process.h"

#include <dlfcn.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <utility>

#include "base/module.h"
#include "base/usable_memory.h"
#include "layers/layer.h"
#include "math/cpu/blas.h"

namespace paddle_lite {

void LoadPlugin(const std::filesystem::path& path) {
  RequireSharedLibrary("load the plugin " + path.string());
  // dlopen would look for a bare name only on the library path.
  std::error_code absent;
  const std::filesystem::path file = exists(path, absent) ? "." / path : path;
  const size_t types_before = LayerRegistry::Get().Types().size();
  const bool was_loaded = dlopen(file.c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr;
  void* plugin = dlopen(file.c_str(), RTLD_NOW);
  if (plugin == nullptr) Fail("cannot load the plugin: {}", dlerror());
  if (was_loaded || LayerRegistry::Get().Types().size() > types_before) return;
  dlclose(plugin);
  Fail("{}: expected a plugin that registers a layer with REGISTER_LAYER, but it has none",
       path.string());
}

void UseOpenBlas(bool use) { cpu::AllowBlas(use); }

int64_t SpareMemory() {
  int64_t mapped = 0;  // These three are in pages.
  int64_t resident = 0;
  int64_t data = 0;
  int64_t other = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident >> other >> other >> other >> data;
  const int64_t page_bytes = sysconf(_SC_PAGESIZE);
  int64_t spare =
      MemoryWithinLimits({.ram_bytes = InstalledMemory().ram_bytes}, OwnCgroupLimits()) -
      resident * page_bytes;
  for (const auto& [resource, used] : {std::pair(RLIMIT_AS, mapped), {RLIMIT_DATA, data}}) {
    rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(resource, &limit);
    const auto bytes = static_cast<int64_t>(std::min<rlim_t>(limit.rlim_cur, INT64_MAX));
    spare = std::min(spare, bytes - used * page_bytes);
  }
  return std::max<int64_t>(spare, 0);
}

}  // namespace paddle_lite
