#include "paddle_lite/api/process.h"

#include <dlfcn.h>

#include "base/module.h"
#include "layers/layer.h"
#include "math/cpu/blas.h"
#include "paddle_lite/inspection/inspect.h"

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

std::vector<GradientCheck> CheckGradients(const Config& config, const RunOptions& run) {
  return CheckGradients(config.file(), run);
}

std::vector<std::string> LayerTypes() { return LayerRegistry::Get().Types(); }

LayerTypeInfo DescribeLayerType(const std::string& type) { return DescribeLayer(type); }

}  // namespace paddle_lite
