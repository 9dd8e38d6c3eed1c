#include "paddle_lite/training/save_dir/save_dir.h"

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "base/check.h"
#include "paddle_lite/io/atomic_file.h"
#include "paddle_lite/io/paths.h"

namespace paddle_lite {
namespace {

constexpr const char* kLockName = ".lock";

// A sort key that orders checkpoints by step, even once a step has more digits than the padding.
std::pair<size_t, std::string> NumericOrder(const std::filesystem::path& path) {
  return {path.native().size(), path.native()};
}

void RemoveFiles(const std::vector<std::filesystem::path>& paths) {
  for (const std::filesystem::path& path : paths) {
    if (unlink(path.c_str()) != 0 && errno != ENOENT) FailOnFile(path, "remove");
  }
}

}  // namespace

SaveDir::SaveDir(std::filesystem::path path) : path_(std::move(path)) {
  std::error_code error;
  is_new_ = create_directories(path_, error);
  Require(!error, "{}: cannot make the folder: {}", path_.string(), error.message());
  lock_ = FileLock::OnLockFile(path_ / kLockName, [this] {
    Fail("{}: another run is using this folder; wait for it, or give another --save_dir",
         path_.string());
  });
  if (!lock_.is_open()) FailOnFile(path_, "write");
}

SaveDir::~SaveDir() {
  unlink((path_ / kLockName).c_str());
  if (is_new_) rmdir(path_.c_str());
}

std::filesystem::path SaveDir::CheckpointPath(int64_t step) const {
  return path_ / fmt::format("checkpoint-{:09}.safetensors", step);
}

std::vector<std::filesystem::path> SaveDir::Checkpoints() const {
  return Find("checkpoint-+([0-9]).safetensors");
}

void SaveDir::RequireUnused() const {
  const std::vector<std::filesystem::path> checkpoints = Checkpoints();
  Require(Find("model.safetensors").empty(),
          "{}: the folder already holds a finished run; give another --save_dir, {}or --overwrite "
          "to replace it",
          path_.string(), checkpoints.empty() ? "" : "--resume to train it for more epochs, ");
  Require(checkpoints.empty(),
          "{}: the folder already holds an unfinished run; give --resume to continue it, another "
          "--save_dir, or --overwrite to replace it",
          path_.string());
}

void SaveDir::ClearLeftovers(bool with_earlier_run) const {
  const AtomicFile fails_now_if_unwritable(ModelPath());
  RemoveFiles(
      Find("@(model.safetensors|checkpoint-+([0-9]).safetensors|metrics.jsonl|learning_curve.svg)."
           "????????.tmp"));
  if (!with_earlier_run) return;
  RemoveFiles(Checkpoints());
  RemoveFiles(Find("@(events.out.tfevents.*.paddle_lite|learning_curve.svg)"));
}

void SaveDir::KeepCheckpoints(int count, int64_t step) const {
  std::vector<std::filesystem::path> old = Checkpoints();
  const auto end =
      std::ranges::upper_bound(old, NumericOrder(CheckpointPath(step)), {}, NumericOrder);
  old.resize(std::max<int64_t>(end - old.begin() - count, 0));
  RemoveFiles(old);
}

std::vector<std::filesystem::path> SaveDir::Find(const char* pattern) const {
  std::error_code error;
  std::vector<std::filesystem::path> found;
  for (std::filesystem::directory_iterator entry(path_, error), end; entry != end;
       entry.increment(error)) {
    if (fnmatch(pattern, entry->path().filename().c_str(), FNM_EXTMATCH) == 0)
      found.push_back(entry->path());
  }
  Require(!error, "{}: cannot read the folder: {}", path_.string(), error.message());
  std::ranges::sort(found, {}, NumericOrder);
  return found;
}

}  // namespace paddle_lite
