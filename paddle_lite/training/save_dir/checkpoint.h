// A checkpoint is a model file that also holds the optimizer's state and everything else that is
// needed to resume. docs/format.md describes it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "paddle_lite/model/model_file.h"
#include "paddle_lite/model/model_writer.h"
#include "paddle_lite/network/executor.h"
#include "paddle_lite/tasks/report/verdict.h"
#include "paddle_lite/training/save_dir/run_history.h"
#include "paddle_lite/training/save_dir/run_identity.h"

namespace paddle_lite {

// How far a run has got. The data order and all random numbers depend only on this and the seed, so
// no generator or reader state is saved. A "pass" is an epoch.
struct RunPosition {
  int64_t step = 0;  // The steps completed.
  int64_t samples = 0;
  int pass = 0;          // The epochs begun.
  bool in_pass = false;  // Whether the latest epoch is unfinished.
  int64_t steps_in_pass = 0;
  int64_t samples_in_pass = 0;
  double learning_rate = 0;  // The rate of the last step.
};

// How the model that a run started from did on the samples that will judge the run.
struct StartingScores {
  Evaluation evaluation;
  SampleScores scores;
};

struct RunState {
  RunIdentity identity;
  RunPosition position;
  std::vector<double> loss_totals;      // LossMeter::Totals for this epoch so far.
  std::vector<double> recorded_totals;  // Those totals when the loss was last logged.
  RunHistory history;
  // Under version 1, splits look at neither classes nor copies, sorted rows are not mixed, and
  // early stopping does not wait for a rare class.
  int sampling_rules = 2;
  // It is false for a run that a release without calibration began.
  bool calibrates_probabilities = true;
  std::optional<StartingScores> start = {};
};

void WriteCheckpoint(const std::filesystem::path& path, const Network& network,
                     const NamedMatrices& matrices, const RunState& state,
                     const GatherTensor& gather);

// Throws if a checkpoint with these matrices would pass a limit of the file format.
void RequireLoadableCheckpoint(const Graph& graph, const NamedMatrices& matrices);

struct Checkpoint {
  explicit Checkpoint(const std::filesystem::path& file);

  const std::string& path() const { return model.contents().path; }
  // Loads each matrix from the tensor that WriteCheckpoint stored under its name.
  void Load(const NamedMatrices& matrices, Backend& backend) const;

  ModelFile model;
  RunState state;
};

// The last of `paths` that can be read, with a notice for each later one that cannot. Throws if
// there are checkpoints and none can be read.
std::optional<Checkpoint> ReadLatestCheckpoint(const std::vector<std::filesystem::path>& paths,
                                               const Notice& notice);

}  // namespace paddle_lite
