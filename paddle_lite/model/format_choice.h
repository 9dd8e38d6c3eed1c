#pragma once

#include <vector>

#include "paddle_lite/network/weights.h"
#include "paddle_lite/types/model_options.h"

namespace paddle_lite {

// The format that each parameter gets in a file of that precision.
std::vector<WeightFormat> ChooseFormats(const Graph& graph, const Weights& weights,
                                        Backend& backend, Precision precision);

}  // namespace paddle_lite
