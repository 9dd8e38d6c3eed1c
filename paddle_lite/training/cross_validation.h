#pragma once

#include "paddle_lite/paddle_lite.h"
#include "paddle_lite/tasks/command.h"

namespace paddle_lite {

// Trains once for each fold, and gives the mean and the deviation of each metric.
CommandResult CrossValidate(const Config& config, TrainOptions options, int folds,
                            const RequestContext& context);

}  // namespace paddle_lite
