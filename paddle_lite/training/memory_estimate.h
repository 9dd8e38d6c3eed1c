// Linux overcommits memory, and kills a process that then uses more than there is. So a network's
// needs are estimated first, to give an error instead.
#pragma once

#include <cstdint>

#include "paddle_lite/network/plan.h"
#include "paddle_lite/network/weights.h"

namespace paddle_lite {

// Both throw, giving the size needed, if that is more CPU memory than this process may use. Each
// sequence is counted as one time step, so the estimate is a lower bound.
// With several ranks, `batch_size` and `slices` are those of this one.
void RequireMemoryToTrain(const Graph& graph, int64_t batch_size, int ranks = 1,
                          const TableSlices& slices = {});
void RequireMemoryToRun(const Graph& graph, const Goal& goal, int64_t batch_size);

}  // namespace paddle_lite
