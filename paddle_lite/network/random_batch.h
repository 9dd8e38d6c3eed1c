#pragma once

#include <span>

#include "paddle_lite/data/batch.h"
#include "paddle_lite/network/graph.h"

namespace paddle_lite {

// A batch of floats that are uniform between -1 and 1, and ids that are uniform over their range.
// It has a sample for each of `lengths`, which is that sample's length in every sequence input.
Batch RandomBatch(const Graph& graph, std::span<const int> lengths, uint64_t seed);

}  // namespace paddle_lite
