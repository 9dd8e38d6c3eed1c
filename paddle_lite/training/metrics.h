#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "paddle_lite/network/executor.h"

namespace paddle_lite {

using MetricValues = std::vector<std::pair<std::string, double>>;

// What is measured, besides the loss itself, from the inputs of one loss layer.
class Metrics {
 public:
  virtual ~Metrics() = default;

  // After the executor has run `batch` forward.
  virtual void Add(const Executor& executor, const Batch& batch) = 0;
  virtual MetricValues Results() = 0;
};

std::unique_ptr<Metrics> MetricsFor(const Network& network, int loss);

}  // namespace paddle_lite
