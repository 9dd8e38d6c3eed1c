#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <vector>

namespace paddle_lite {

// The folder of one run, which no other can have for as long as this object or its process lives.
class SaveDir {
 public:
  // Makes the folder if need be, and removes it again if it stays empty.
  explicit SaveDir(std::filesystem::path path);
  ~SaveDir();

  std::filesystem::path ModelPath() const { return path_ / "model.safetensors"; }
  std::filesystem::path CheckpointPath(int64_t step) const;
  // The earliest first.
  std::vector<std::filesystem::path> Checkpoints() const;

  // Throws if it holds a model or a checkpoint.
  void RequireUnused() const;
  // Removes what a killed run had half written. Of an earlier run, only the model stays, until a
  // new one is there to replace it.
  void ClearLeftovers(bool with_earlier_run) const;
  // Removes all but the last `count` of those up to `step`. Later ones were too damaged to resume
  // from, and must not push out good ones.
  void KeepCheckpoints(int count, int64_t step) const;

 private:
  std::vector<std::filesystem::path> Find(const char* pattern) const;

  std::filesystem::path path_;
  bool is_new_ = false;
  std::unique_ptr<FILE, int (*)(FILE*)> lock_{nullptr, std::fclose};
};

}  // namespace paddle_lite
