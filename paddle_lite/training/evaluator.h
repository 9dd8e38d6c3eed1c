#pragma once

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/paddle_lite.h"
#include "paddle_lite/training/loss_tally.h"
#include "paddle_lite/training/metrics.h"

namespace paddle_lite {

// Measures a network's losses, and the metrics that go with them, on whole data sets.
class Evaluator {
 public:
  explicit Evaluator(const Network& network);

  const Plan& plan() const { return executor_.plan(); }

  // "loss", and then the metrics.
  std::vector<std::string> MeasureNames() const;

  Evaluation Run(BatchSource& source, int batch_size);

 private:
  using AllMetrics = std::vector<std::unique_ptr<Metrics>>;

  AllMetrics NewMetrics() const;
  MetricValues Results(const AllMetrics& metrics) const;

  Network network_;
  LossTally tally_;
  Executor executor_;
};

}  // namespace paddle_lite
