#pragma once

#include <memory>

#include "cuda/context.h"

namespace paddle_lite::gpu {

// Returns a Replayable that runs its operations eagerly the first time, captures them as a CUDA
// graph the second time, and from then on launches the graph.
std::unique_ptr<Replayable> NewGraph(Context& context);

}  // namespace paddle_lite::gpu
