#pragma once

#include <memory>

#include "paddle_lite/tasks/report/report.h"

namespace paddle_lite {

// The target is a data layer with one class for each sample.
std::unique_ptr<Scorecard> MakeClassScorecard(const Graph& graph, const Node& target);

}  // namespace paddle_lite
