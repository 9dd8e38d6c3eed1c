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

// The one place that picks a device.
std::unique_ptr<Backend> MakeBackend(const RunOptions& run);

}  // namespace paddle_lite
