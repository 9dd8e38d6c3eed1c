#pragma once

#include <memory>

#include "math/backend.h"
#include "paddle_lite/paddle_lite.h"

namespace paddle_lite {

int ThreadCount(const RunOptions& run);

inline RunOptions WithThreads(RunOptions run, int threads) {
  run.threads = threads;
  return run;
}

// A module brings in the shared library, whose schema would clash with that of a static one.
void RequireSharedLibrary(std::string_view to_do);

// The one place that picks a device.
std::unique_ptr<Backend> MakeBackend(const RunOptions& run);

}  // namespace paddle_lite
