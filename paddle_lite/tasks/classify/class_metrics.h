#pragma once

#include <memory>

#include "paddle_lite/tasks/metrics.h"

namespace paddle_lite {

// For a loss on one class among several, on two classes, or on many labels at once.
std::unique_ptr<Metrics> MakeClassMetrics(const Network& network, int loss);

}  // namespace paddle_lite
