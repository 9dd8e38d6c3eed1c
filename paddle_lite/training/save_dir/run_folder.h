#pragma once

#include <filesystem>
#include <optional>

#include "paddle_lite/training/run_settings.h"
#include "paddle_lite/training/save_dir/checkpoint.h"
#include "paddle_lite/training/save_dir/run_log.h"
#include "paddle_lite/training/save_dir/save_dir.h"

namespace paddle_lite {

// A run's use of its save_dir. All ranks make the same calls, and only rank 0 touches the folder.
// Without a save_dir, nothing is written.
class RunFolder {
 public:
  explicit RunFolder(const RunSettings& settings) : settings_(settings) {}

  // Locks the folder, and returns the checkpoint to resume from, if there is to be one.
  std::optional<Checkpoint> Open();
  // Clears what an earlier run has left, and opens the logs. Call it once the run is known to
  // start.
  void Begin(const RunState& state, bool is_resumed);

  // Logs the last record.
  void Log(const RunHistory& history) {
    if (log_) log_->AddLast(history);
  }
  void DrawCurve(const RunHistory& history) {
    if (log_) log_->DrawCurve(history);
  }
  std::filesystem::path SaveCheckpoint(const Network& network, const NamedMatrices& matrices,
                                       const RunState& state) const;
  void SaveModel(const Network& network) const;

 private:
  const RunSettings& settings_;
  std::optional<SaveDir> save_dir_;
  std::optional<RunLog> log_;
};

}  // namespace paddle_lite
