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

// Makes the CPU or the CUDA back end. No other code chooses a device.
std::unique_ptr<Backend> MakeBackend(
    const RunOptions& run, std::shared_ptr<cpu::PackedWeightCache> packed_weights = nullptr);

}  // namespace paddle_lite
