// Values that training did not see, or that an encoder had to change: what a test does with them,
// and what the user is told.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "mpi/communicator.h"
#include "paddle_lite/data/batch.h"
#include "paddle_lite/data/encoders/encoder.h"
#include "paddle_lite/network/graph.h"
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

// A test batch in which some labels are kUnknownClass, in two forms that a network can take.
struct KnownClasses {
  Batch all_with_placeholders;  // Every sample, with class 0 in place of an unknown one.
  Batch known_samples;          // Only the samples whose classes are all known.
};

// Gives nothing if all the batch's classes are known.
std::optional<KnownClasses> SeparateUnknownClasses(const Graph& graph, const Batch& batch);

// A test batch with kIgnoredId in place of the tags that training did not see. Gives nothing if it
// has none of those.
std::optional<Batch> IgnoreUnknownTags(const Graph& graph, const Batch& batch);

}  // namespace paddle_lite
