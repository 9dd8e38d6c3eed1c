// Whole runs, and those that are repeated without some rows to be scored on them.
#pragma once

#include <functional>
#include <vector>

#include "paddle_lite/training/training_run.h"

namespace paddle_lite {

// Trains to the end, and then runs the config's `trials`.
TrainedModel TrainWithTrials(const RunSettings& settings);

struct CrossValidation {
  std::vector<Evaluation> folds;
  // Over the folds, of "loss" and of each metric. The deviation is the sample standard deviation.
  MetricValues means;
  MetricValues deviations;
};

// Trains once for each fold, and calls `on_fold` with its index and its result.
CrossValidation CrossValidate(RunSettings settings, int folds,
                              const std::function<void(int, const Evaluation&)>& on_fold);

}  // namespace paddle_lite
