#pragma once

#include <memory>

#include "paddle_lite/tasks/metrics.h"

namespace paddle_lite {

// Accuracy and the like, for a loss over classes or over binary targets.
std::unique_ptr<Metrics> MakeClassMetrics(const Network& network, int loss);

}  // namespace paddle_lite
