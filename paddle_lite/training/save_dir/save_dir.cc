#include "paddle_lite/training/save_dir/save_dir.h"

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <functional>
#include <utility>

#include "base/check.h"
#include "paddle_lite/io/paths.h"
#include "paddle_lite/model/model_file.h"
#include "paddle_lite/model/model_writer.h"
#include "paddle_lite/network/ranks.h"

namespace paddle_lite {
namespace {

constexpr const char* kLockName = ".lock";
constexpr const char* kModelName = "model.safetensors";
constexpr const char* kCheckpointPattern = "checkpoint-+([0-9]).safetensors";

// A sort key that orders checkpoints by step, even once a step has more digits than the padding.
std::pair<size_t, std::string> NumericOrder(const std::filesystem::path& path) {
  return {path.native().size(), path.native()};
}

void RemoveFiles(const std::vector<std::filesystem::path>& paths) {
  for (const std::filesystem::path& path : paths) {
    if (unlink(path.c_str()) != 0 && errno != ENOENT) FailOnFile(path, "remove");
  }
}

// Only rank 0 gets the pieces.
void GatherPieces(Communicator& communicator, Backend& backend, const Matrix& values,
                  const Slice& own, const std::function<void(std::span<const float>)>& body) {
  constexpr int64_t kValuesAtOnce = 1 << 18;
  std::vector<Slice> slices;
  for (const Communicator::Bytes part : communicator.Gather(std::as_bytes(std::span(&own, 1))))
    slices.push_back(ValuesIn<Slice>(part)[0]);
  const int64_t step =
      own.period < own.whole_size ? RoundUp(kValuesAtOnce, own.period) : kValuesAtOnce;
  Outbox<float> outbox(communicator);
  std::vector<float> piece;
  for (int64_t first = 0; first < own.whole_size; first += step) {
    const Range part{first, std::min(own.whole_size, first + step)};
    outbox.To(0) = backend.Download(own.Within(part, values));
    const auto messages = outbox.Exchange();
    if (communicator.rank() != 0) continue;
    piece.resize(part.size());
    for (size_t rank = 0; rank < slices.size(); ++rank) {
      const float* from = ValuesIn<float>(messages[rank]).data();
      slices[rank].ForEachRun(part, [&](Range run) {
        std::copy_n(from, run.size(), piece.begin() + (run.begin - first));
        from += run.size();
      });
    }
    body(piece);
  }
}

// Calls `write` on rank 0, while the other ranks send it their slices of the weights and of the
// checkpoint's `state`. They come a piece at a time, so no rank ever holds such a tensor whole.
// All ranks return once `write` has.
void WriteOnRank0(const Ranks& ranks, const Network& network, const NamedMatrices& state,
                  const std::function<void(const GatherTensor&)>& write) {
  NamedMatrices held;
  for (const auto& [name, matrix] : state) held[std::string(kCheckpointPrefix) + name] = matrix;
  for (size_t i = 0; i < network.graph.parameters().size(); ++i)
    held[network.graph.parameters()[i].name] = {network.weights[i], network.weights.SliceOf(i)};
  const GatherTensor gather = [&](const std::string& name, const auto& body) {
    const HeldMatrix& own = held.at(name);
    GatherPieces(*ranks.communicator(), network.backend, own.values, own.slice.value_or(Slice()),
                 body);
  };
  // Rank 0 names each tensor that it wants, and then none. That also makes the others wait for it.
  // If one exited, the launcher could kill rank 0 while it writes.
  if (ranks.is_rank0()) {
    write(
        [&](const std::string& name, const auto& body) { gather(ranks.ValueOfRank0(name), body); });
    ranks.ValueOfRank0("");
    return;
  }
  for (std::string name; !(name = ranks.ValueOfRank0("")).empty();) gather(name, {});
}

}  // namespace

SaveDir::~SaveDir() {
  if (!lock_.is_open()) return;
  unlink((path_ / kLockName).c_str());
  if (is_new_) rmdir(path_.c_str());
}

std::optional<Checkpoint> SaveDir::Open() {
  std::optional<Checkpoint> checkpoint;
  std::error_code error;
  if (!path_.empty() && settings_.ranks.is_rank0()) {
    is_new_ = create_directories(path_, error);
    Require(!error, "{}: cannot make the folder: {}", path_.string(), error.message());
    lock_ = FileLock::OnLockFile(path_ / kLockName, [this] {
      Fail("{}: another run is using this folder; wait for it, or give another --save_dir",
           path_.string());
    });
    if (!lock_.is_open()) FailOnFile(path_, "write");
    if (settings_.request.resume())
      checkpoint = ReadLatestCheckpoint(Find(kCheckpointPattern), NoticeOf(settings_.run));
    if (!checkpoint && !settings_.request.overwrite()) RequireUnused();
  }
  const std::filesystem::path chosen =
      settings_.ranks.ValueOfRank0(checkpoint ? checkpoint->path() : "");
  if (checkpoint || chosen.empty()) return checkpoint;
  const std::filesystem::path path = path_ / chosen.filename();
  Require(exists(path, error),
          "{}: cannot resume: this machine lacks the checkpoint that rank 0 has; put save_dir on a "
          "shared file system, or copy the file there",
          path.string());
  return Checkpoint(path);
}

void SaveDir::RequireUnused() const {
  const std::vector<std::filesystem::path> checkpoints = Find(kCheckpointPattern);
  Require(Find(kModelName).empty(),
          "{}: the folder already holds a finished run; give another --save_dir, {}or --overwrite "
          "to replace it",
          path_.string(), checkpoints.empty() ? "" : "--resume to train it for more epochs, ");
  Require(checkpoints.empty(),
          "{}: the folder already holds an unfinished run; give --resume to continue it, another "
          "--save_dir, or --overwrite to replace it",
          path_.string());
}

void SaveDir::Begin(const RunState& state, bool is_resumed) {
  if (!lock_.is_open()) return;
  {
    const AtomicFile fails_now_if_unwritable(path_ / kModelName);
  }
  // A killed run leaves temporary files. An earlier run's model stays until the new one replaces
  // it.
  RemoveFiles(
      Find("@(model.safetensors|checkpoint-+([0-9]).safetensors|metrics.jsonl|learning_curve.svg)."
           "????????.tmp"));
  if (!is_resumed) {
    RemoveFiles(Find(kCheckpointPattern));
    RemoveFiles(Find("@(events.out.tfevents.*.paddle_lite|learning_curve.svg)"));
  }
  std::string lines;
  for (const RunRecord& record : state.history) {
    if (record.ends_pass) lines += MetricsLine(record);
  }
  metrics_.emplace(path_ / "metrics.jsonl", lines);
  events_.emplace(path_ / NewEventFileName(), OpeningEvents(state.position.step + 1));
  since_drawn_ = Stopwatch();
  if (!state.history.empty()) DrawCurve(state.history);
}

void SaveDir::Log(const RunHistory& history) {
  constexpr double kSecondsBetweenDrawings = 5;
  if (!metrics_ || !events_) return;
  if (history.back().ends_pass) metrics_->Append(MetricsLine(history.back()));
  events_->Append(EventOf(history.back()));
  if (since_drawn_.seconds() >= kSecondsBetweenDrawings) DrawCurve(history);
}

void SaveDir::DrawCurve(const RunHistory& history) {
  if (!lock_.is_open()) return;
  WriteAtomically(path_ / "learning_curve.svg", LearningCurveSvg(history));
  since_drawn_ = Stopwatch();
}

std::filesystem::path SaveDir::SaveCheckpoint(const Network& network, const NamedMatrices& matrices,
                                              const RunState& state) const {
  const int64_t step = state.position.step;
  const std::filesystem::path path = path_ / fmt::format("checkpoint-{:09}.safetensors", step);
  WriteOnRank0(settings_.ranks, network, matrices, [&](const GatherTensor& gather) {
    AtPlace(fmt::format("step {}", step),
            [&] { WriteCheckpoint(path, network, matrices, state, gather); });
    // Checkpoints after this step were too damaged to resume from, so they do not count.
    std::vector<std::filesystem::path> old = Find(kCheckpointPattern);
    const auto end = std::ranges::upper_bound(old, NumericOrder(path), {}, NumericOrder);
    const int keep = std::max(settings_.config->proto().checkpoint().keep(), 1);
    old.resize(std::max<int64_t>(end - old.begin() - keep, 0));
    RemoveFiles(old);
  });
  return settings_.ranks.ValueOfRank0(path.string());
}

void SaveDir::SaveModel(const Network& network) const {
  WriteOnRank0(settings_.ranks, network, {}, [&](const GatherTensor& gather) {
    if (path_.empty()) return;
    WriteModelFile(path_ / kModelName, network.graph, network.weights, network.backend,
                   Precision::kAsLoaded, {.gather = gather});
  });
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
