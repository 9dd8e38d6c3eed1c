#pragma once

#include "paddle_lite/tasks/task.h"

namespace paddle_lite {

// Temperature scaling (Guo et al., 2017) of a classifier or a tagger: one factor on the first
// loss's logits, under which the held-out labels are likeliest. It goes into the last layer's
// weights, so every export has it, and it changes no ranking. Returns whether the weights have
// changed.
bool ScaleTemperature(const Calibration& calibration);

// Whether that can change the model.
bool HasTemperature(const Graph& graph);

}  // namespace paddle_lite
