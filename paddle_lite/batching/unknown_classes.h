#pragma once

#include <optional>

#include "paddle_lite/data/batch.h"
#include "paddle_lite/network/graph.h"

namespace paddle_lite {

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
