#pragma once

#include <memory>

#include "paddle_lite/tasks/metrics.h"
#include "paddle_lite/tasks/report/scorecard.h"

namespace paddle_lite {

// Accuracy and the like, for a loss over classes or over binary targets.
std::unique_ptr<Metrics> MakeClassMetrics(const Network& network, int loss);

// The loss's target is a data layer with one class for each sample.
std::unique_ptr<Scorecard> MakeClassScorecard(const Graph& graph, const Node& loss);

}  // namespace paddle_lite
