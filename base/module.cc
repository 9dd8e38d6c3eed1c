#include "base/module.h"
#include <dlfcn.h>
#include <filesystem>
#include "base/check.h"

namespace paddle_lite {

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
  if (module.uses_library) RequireSharedLibrary(module.purpose);
  void* library = dlopen(module.file, RTLD_NOW);
  if (void* entry = library == nullptr ? nullptr : dlsym(library, module.entry)) return entry;
  const std::string_view reason = dlerror();  // The reason begins with the file that is at fault.
  Require(!reason.starts_with(module.file),
          "cannot {}: this build of paddle_lite has no {} ({}); install {}, and build again",
          module.purpose, module.name, module.file, module.requirement);
  Fail("cannot {}: the {} does not load: {}", module.purpose, module.name, reason);
}

}  // namespace paddle_lite
