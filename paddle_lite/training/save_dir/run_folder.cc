#include "paddle_lite/training/save_dir/run_folder.h"
#include <algorithm>
#include "paddle_lite/training/ranks/slice_gathering.h"

namespace paddle_lite {

std::optional<Checkpoint> RunFolder::Open() {
  const schema::TrainRequest& request = settings_.request;
  std::optional<Checkpoint> checkpoint;
  if (settings_.has_save_dir() && settings_.ranks.is_rank0()) {
    save_dir_.emplace(request.save_dir());
    if (request.resume())
      checkpoint = ReadLatestCheckpoint(save_dir_->Checkpoints(), NoticeOf(settings_.run));
    if (!checkpoint && !request.overwrite()) save_dir_->RequireUnused();
  }
  const std::filesystem::path chosen =
      settings_.ranks.ValueOfRank0(checkpoint ? checkpoint->path() : "");
  if (checkpoint || chosen.empty()) return checkpoint;
  const std::filesystem::path path = request.save_dir() / chosen.filename();
  std::error_code unknown;
  Require(exists(path, unknown),
          "{}: cannot resume: this machine lacks the checkpoint that rank 0 has; put save_dir on a "
          "shared file system, or copy the file there",
          path.string());
  return Checkpoint(path);
}

void RunFolder::Begin(const RunState& state, bool is_resumed) {
  if (!save_dir_) return;
  save_dir_->ClearLeftovers(/*with_earlier_run=*/!is_resumed);
  log_.emplace(settings_.request.save_dir(), state.history, state.position.step);
}

std::filesystem::path RunFolder::SaveCheckpoint(const Network& network,
                                                const NamedMatrices& matrices,
                                                const RunState& state) const {
  const int64_t step = state.position.step;
  std::filesystem::path path;
  WriteOnRank0(settings_.ranks, network, matrices, [&](const GatherTensor& gather) {
    path = save_dir_.value().CheckpointPath(step);
    try {
      WriteCheckpoint(path, network, matrices, state, gather);
    } catch (const Error& error) {
      Fail("step {}: {}", step, error.what());
    }
    save_dir_->KeepCheckpoints(std::max(settings_.config->proto().checkpoint().keep(), 1), step);
  });
  return settings_.ranks.ValueOfRank0(path.string());
}

void RunFolder::SaveModel(const Network& network) const {
  WriteOnRank0(settings_.ranks, network, {}, [&](const GatherTensor& gather) {
    if (!save_dir_) return;
    WriteModelFile(save_dir_->ModelPath(), network.graph, network.weights, network.backend,
                   Precision::kAsLoaded, {.gather = gather});
  });
}

}  // namespace paddle_lite
