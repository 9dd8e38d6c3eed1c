#pragma once

#include <vector>

#include "paddle_lite/network/executor.h"
#include "paddle_lite/paddle_lite.h"

namespace paddle_lite {

// Checks the gradient of every trained parameter and every data layer of floats, with fresh
// weights.
std::vector<GradientCheck> CheckGradients(const Graph& graph, Backend& backend, uint64_t seed);

// A task that goes backward from every layer of floats whose gradient nothing else supplies.
Task WholeGraphTask(const Graph& graph);

// A parameter's gradient on the host, with zeros for the rows that a sparse one lacks.
std::vector<float> DownloadGradient(const Network& network, const Executor& executor,
                                    int parameter);

}  // namespace paddle_lite
