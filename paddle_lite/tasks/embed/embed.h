#pragma once

#include <string>

#include "paddle_lite/network/graph.h"

namespace paddle_lite {

// The name of the layer that `embed` gives by default.
std::string DefaultEmbeddingLayer(const Graph& graph);

}  // namespace paddle_lite
