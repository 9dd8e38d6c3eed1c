// Opens the parts of paddle_lite that are loaded on demand.
#pragma once

#include <string_view>

namespace paddle_lite {

// Throws if this is the static library. A plugin or the CUDA or MPI module would load the shared
// library too, and protobuf refuses a schema that is registered twice. `to_do` completes "cannot
// ...".
void RequireSharedLibrary(std::string_view to_do);

// A shared library beside ours, which a build may lack.
struct OptionalModule {
  const char* file;
  const char* entry;  // The name of the function to find.
  // These three are for messages.
  const char* name;
  const char* purpose;
  const char* requirement;
  bool uses_library = true;  // If not, a program with the static library can load it too.
};

// Returns the module's function. A module is never unloaded: MPI cannot be, and GPU memory may
// outlive its back end.
void* OpenModule(const OptionalModule& module);

}  // namespace paddle_lite
