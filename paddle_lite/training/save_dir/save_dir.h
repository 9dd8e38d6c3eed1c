#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "base/file_lock.h"
#include "paddle_lite/io/atomic_file.h"
#include "paddle_lite/training/save_dir/checkpoint.h"
#include "paddle_lite/training/save_dir/run_history.h"
#include "paddle_lite/training/settings.h"
#include "paddle_lite/training/stopwatch.h"

namespace paddle_lite {

// The output folder of one run. All ranks make the same calls, and only rank 0 touches the folder.
// If the run has none, nothing is written.
class SaveDir {
 public:
  explicit SaveDir(const RunSettings& settings)
      : settings_(settings), path_(settings.request.save_dir()) {}
  // Removes a new folder that is still empty.
  ~SaveDir();

  // Creates the folder if necessary, and locks it against other runs until this object is destroyed
  // or its process ends. Returns the checkpoint to resume from, if there is to be one.
  std::optional<Checkpoint> Open();
  // Clears what an earlier run has left, and opens the logs, without any entries for later steps.
  // Call it once the run is known to start.
  void Begin(const RunState& state, bool is_resumed);

  // Logs the last record.
  void Log(const RunHistory& history);
  void DrawCurve(const RunHistory& history);
  // It also removes the checkpoints that are too old to keep.
  std::filesystem::path SaveCheckpoint(const Network& network, const NamedMatrices& matrices,
                                       const RunState& state) const;
  void SaveModel(const Network& network) const;

 private:
  std::vector<std::filesystem::path> Find(const char* pattern) const;
  // Throws if the folder holds a model or a checkpoint.
  void RequireUnused() const;

  const RunSettings& settings_;
  std::filesystem::path path_;
  bool is_new_ = false;
  FileLock lock_;                       // It is open on the rank that writes.
  std::optional<GrowingFile> metrics_;  // These two are open on that rank, from Begin on.
  std::optional<GrowingFile> events_;
  Stopwatch since_drawn_;
};

}  // namespace paddle_lite
