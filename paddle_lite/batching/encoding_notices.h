#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "mpi/communicator.h"
#include "paddle_lite/data/encoders/encoder.h"
#include "paddle_lite/network/plan.h"

namespace paddle_lite {

// Prepares `tally` for test data: a `label` layer that only classification losses read then accepts
// classes that training did not see, as kUnknownClass.
void AllowUnknownClasses(const Graph& graph, const Plan& plan, EncodingTally& tally);

// Adds the other ranks' tallies of the same data layers to this one.
void SumOverRanks(EncodingTally& tally, const std::vector<const Node*>& nodes, Communicator& ranks);

// The warnings about one pass over `samples` samples of the data called `name`. Throws if none of
// the samples has a known class.
std::vector<std::string> DescribeTally(const EncodingTally& tally, const std::string& name,
                                       int64_t samples);

}  // namespace paddle_lite
