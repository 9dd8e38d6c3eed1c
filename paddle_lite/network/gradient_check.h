#pragma once

#include <vector>

#include "paddle_lite/network/executor.h"
#include "paddle_lite/types/layer_info.h"

namespace paddle_lite {

// Compares the gradient of every trainable parameter and every float data layer with finite
// differences, like torch.autograd.gradcheck. It uses newly initialised weights.
std::vector<GradientCheck> CheckGradients(const Graph& graph, Backend& backend, uint64_t seed);

// A goal whose backward pass covers the whole graph. Its targets are the float layers that get no
// gradient from a later layer.
Goal WholeGraphGoal(const Graph& graph);

// A parameter's gradient on the host, as a dense matrix even if it is stored as a sparse one.
std::vector<float> DownloadGradient(const Network& network, const Executor& executor,
                                    int parameter);

}  // namespace paddle_lite
