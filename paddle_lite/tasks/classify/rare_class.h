// What a run does about a class that few samples have.
#pragma once

#include <optional>

#include "paddle_lite/tasks/task.h"

namespace paddle_lite {

// Whether nearly all samples have one class, and so few have another that their loss says more
// about luck than about the model. An untrained model then often has the best.
bool HasTooFewRareSamples(const Graph& graph, BatchSource& source, int batch_size);

// Gives the model the probability from which the second class is the answer, if its config has a
// decision_threshold: that block's own, or the one with the best F1 on the validation split.
void SetDecisionThreshold(const Calibration& calibration);

void ReportDecisionThreshold(std::optional<double> threshold, Report& report);

}  // namespace paddle_lite
