#pragma once

#include "paddle_lite/network/plan.h"

namespace paddle_lite {

// Cuts the forward pass of a finished plan into about sqrt(N) segments. Only the values that cross
// a cut are kept, and each segment but the last runs forward again just before it runs backward.
Recomputation PlanRecomputation(const Graph& graph, const Plan& plan);

}  // namespace paddle_lite
