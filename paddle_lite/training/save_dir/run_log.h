#pragma once

#include <filesystem>

#include "paddle_lite/io/atomic_file.h"
#include "paddle_lite/training/save_dir/event_file.h"
#include "paddle_lite/training/save_dir/run_record.h"
#include "paddle_lite/training/stopwatch.h"

namespace paddle_lite {

// The files that show how a run is going: metrics.jsonl, TensorBoard's events and the learning
// curve. Each can be read at any time.
class RunLog {
 public:
  // Opens the logs of a run that has taken `step` steps, and discards any entries for later steps.
  RunLog(const std::filesystem::path& folder, const RunHistory& history, int64_t step);

  // Logs the last record of `history`.
  void AddLast(const RunHistory& history);
  void DrawCurve(const RunHistory& history);

 private:
  std::filesystem::path curve_;
  GrowingFile metrics_;
  EventFile events_;
  Stopwatch since_drawn_;
};

}  // namespace paddle_lite
