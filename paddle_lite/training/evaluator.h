#pragma once

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/paddle_lite.h"
#include "paddle_lite/training/frozen_features.h"
#include "paddle_lite/training/loss_meter.h"
#include "paddle_lite/training/metrics.h"

namespace paddle_lite {

// Computes a network's loss and metrics over a whole data set.
class Evaluator {
 public:
  explicit Evaluator(const Network& network, FrozenFeatures* frozen_features = nullptr);

  const Plan& plan() const { return executor_.plan(); }

  // The names that early stopping can use: "loss", and then the metrics.
  std::vector<std::string> MetricNames() const;

  Evaluation Run(BatchSource& source, int batch_size);

 private:
  using AllMetrics = std::vector<std::unique_ptr<Metrics>>;

  void Forward(const Batch& batch, int64_t step);
  AllMetrics NewMetrics() const;
  MetricValues Results(const AllMetrics& metrics) const;

  Network network_;
  LossMeter loss_meter_;
  FrozenFeatures* frozen_features_;  // If null, frozen layers run on every batch.
  Executor executor_;
};

}  // namespace paddle_lite
