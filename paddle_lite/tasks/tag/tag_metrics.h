#pragma once

#include <memory>

#include "paddle_lite/tasks/metrics.h"

namespace paddle_lite {

// For a loss whose target is a `tags` layer.
std::unique_ptr<Metrics> MakeTagMetrics(const Network& network, int loss);

// The tags and the words that a tagger's batches need to keep, so that words past its max_length
// are scored too. Empty for other models.
KeptFields SentencesToScore(const Graph& graph);

}  // namespace paddle_lite
