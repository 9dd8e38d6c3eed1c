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

// Makes the CPU or the CUDA back end. No other code chooses a device.
std::unique_ptr<Backend> MakeBackend(
    const RunOptions& run, std::shared_ptr<cpu::PackedWeightCache> packed_weights = nullptr);

}  // namespace paddle_lite
