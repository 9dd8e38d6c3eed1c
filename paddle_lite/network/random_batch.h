#pragma once

#include <span>

#include "paddle_lite/data/batch.h"
#include "paddle_lite/network/graph.h"

namespace paddle_lite {

// Floats uniform between -1 and 1, and ids uniform over their range. There is a sample for each of
// `lengths`, which is how many steps it has in every sequence.
Batch RandomBatch(const Graph& graph, std::span<const int> lengths, uint64_t seed);

}  // namespace paddle_lite
