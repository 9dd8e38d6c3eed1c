// The threads, the notices and the back end that RunOptions ask for.
#pragma once

#include <memory>

#include "base/escape.h"
#include "math/backend.h"
#include "math/cpu/cpu_backend.h"
#include "paddle_lite/data/rows/row_reader.h"
#include "paddle_lite/types/run_options.h"

namespace paddle_lite {

int ThreadCount(const RunOptions& run);

inline RunOptions WithThreads(RunOptions run, int threads) {
  run.threads = threads;
  return run;
}

// The host's on_notice, made safe to call: it is never null, and since notices quote users' data,
// it escapes their control characters.
inline Notice NoticeOf(const RunOptions& run) {
  return [on_notice = run.on_notice](const std::string& notice) {
    if (on_notice) on_notice(EscapeControls(notice));
  };
}

// Makes the CPU or the CUDA back end. No other code chooses a device.
std::unique_ptr<Backend> MakeBackend(
    const RunOptions& run, std::shared_ptr<cpu::PackedWeightCache> packed_weights = nullptr);

}  // namespace paddle_lite
