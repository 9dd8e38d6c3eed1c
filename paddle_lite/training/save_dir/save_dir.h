#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>
#include "base/file_lock.h"

namespace paddle_lite {

// The output folder of one run. It is locked against other runs until this object is destroyed or
// its process ends.
class SaveDir {
 public:
  // Creates the folder if necessary. The destructor removes a new folder that is still empty.
  explicit SaveDir(std::filesystem::path path);
  ~SaveDir();

  std::filesystem::path ModelPath() const { return path_ / "model.safetensors"; }
  std::filesystem::path CheckpointPath(int64_t step) const;
  // The checkpoints in the folder, the earliest first.
  std::vector<std::filesystem::path> Checkpoints() const;

  // Throws if it holds a model or a checkpoint.
  void RequireUnused() const;
  // Removes the temporary files of a killed run. `with_earlier_run` also removes an earlier run's
  // checkpoints and curves; its model stays until the new one replaces it.
  void ClearLeftovers(bool with_earlier_run) const;
  // Keeps the last `count` checkpoints up to `step`, and removes earlier ones. Checkpoints after
  // `step` were too damaged to resume from, so they do not count.
  void KeepCheckpoints(int count, int64_t step) const;

 private:
  std::vector<std::filesystem::path> Find(const char* pattern) const;

  std::filesystem::path path_;
  bool is_new_ = false;
  FileLock lock_;
};

}  // namespace paddle_lite
