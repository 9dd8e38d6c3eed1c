// How a run starts: afresh, from an initial model, or from a checkpoint.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "paddle_lite/training/optimizer.h"
#include "paddle_lite/training/run_evaluator.h"
#include "paddle_lite/training/save_dir/save_dir.h"

namespace paddle_lite {

// The parts of a run. They refer to each other, so they never move.
struct RunParts {
  RunSettings settings;
  TrainingData data{settings};
  SaveDir save_dir{settings};
  StopSignal stop{settings};
  std::unique_ptr<Learner> learner = {};
  std::unique_ptr<RunEvaluator> evaluator = {};
  std::unique_ptr<BatchSource> train = {};  // Null if the caller passes the batches.
  std::unique_ptr<Schedule> schedule = {};
  int64_t steps = 0;  // Those of the whole run; 0 if that is not known.
  RunState state = {};
  std::filesystem::path checkpoint = {};  // One of the present state, if there is one.

  // What a checkpoint holds besides the weights and `state`.
  NamedMatrices StateBesidesWeights() const;
};

// If `needs_data` is false, there may be no training data, and the caller passes the batches.
std::unique_ptr<RunParts> SetUpRun(RunSettings settings, bool needs_data);

}  // namespace paddle_lite
