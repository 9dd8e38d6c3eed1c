#pragma once

#include <memory>

#include "paddle_lite/tasks/metrics.h"

namespace paddle_lite {

// For a loss whose target is the future of a series.
std::unique_ptr<Metrics> MakeForecastMetrics(const Network& network, int loss);

}  // namespace paddle_lite
