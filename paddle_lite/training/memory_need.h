// Linux promises more memory than it has, and kills a process that takes it up on that. So the
// whole of what a network needs is worked out, and compared with what there is, beforehand.
#pragma once

#include <cstdint>

#include "paddle_lite/network/plan.h"

namespace paddle_lite {

// Each throws, with the size needed, if that is more than this process may use on the CPU.
// Sequences count as one step each, so the size is a lower bound.
void RequireMemoryToTrain(const Graph& graph, int64_t batch_size);
void RequireMemoryToRun(const Graph& graph, const Task& task, int64_t batch_size);

}  // namespace paddle_lite
