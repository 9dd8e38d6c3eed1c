#pragma once

#include "tools/trainer/command.h"

namespace paddle_lite::trainer {

// Trains a model for each fold, and saves none. The result has each metric's mean and standard
// deviation over the folds.
Result CrossValidate(const Config& config, TrainOptions options, int folds);

}  // namespace paddle_lite::trainer
