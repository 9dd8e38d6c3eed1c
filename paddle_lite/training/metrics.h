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
  // NaN where nothing was added.
  virtual MetricValues Results() = 0;
};

std::unique_ptr<Metrics> MetricsFor(const Network& network, int loss);

// recall@k of a loss on two towers.
std::unique_ptr<Metrics> MakeRecallMetrics(const Network& network, int loss);

// How many scores beat the one at `position`. In a tie the earlier wins, as it does in a
// prediction.
int64_t RankAmong(std::span<const float> scores, int64_t position);

// The config's metrics_at, or else those of `defaults` that are below `choices`.
std::vector<int> MetricCutoffs(const Graph& graph, std::vector<int> defaults, int64_t choices);

}  // namespace paddle_lite
