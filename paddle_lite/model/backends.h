#pragma once

#include <memory>

#include "math/backend.h"
#include "math/cpu/cpu_backend.h"
#include "paddle_lite/paddle_lite.h"

namespace paddle_lite {

int ThreadCount(const RunOptions& run);

inline RunOptions WithThreads(RunOptions run, int threads) {
  run.threads = threads;
  return run;
}

// Throws if this is the static library. A plugin or the CUDA or MPI module would load the shared
// library too, and protobuf refuses a schema that is registered twice. `to_do` completes "cannot
// ...".
void RequireSharedLibrary(std::string_view to_do);

// A shared library beside ours, which a build may lack.
struct OptionalModule {
  const char* file;
  const char* entry;  // The name of its one function.
  // These three are for messages.
  const char* name;
  const char* purpose;
  const char* requirement;
};

// Returns the module's function. A module is never unloaded: MPI cannot be, and GPU memory may
// outlive its back end.
void* OpenModule(const OptionalModule& module);

// Makes the CPU or the CUDA back end. No other code chooses a device.
std::unique_ptr<Backend> MakeBackend(
    const RunOptions& run, std::shared_ptr<cpu::PackedWeightCache> packed_weights = nullptr);

}  // namespace paddle_lite
