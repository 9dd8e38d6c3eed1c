#pragma once

#include <memory>

#include "paddle_lite/tasks/metrics.h"

namespace paddle_lite {

// Null unless the loss ranks items. `exclude` is as in Task::MakeMetrics.
std::unique_ptr<Metrics> MakeRankingMetrics(const Network& network, int loss,
                                            const DataFiles* exclude);

}  // namespace paddle_lite
