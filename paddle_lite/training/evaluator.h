#pragma once

#include "paddle_lite/data/batch_source.h"
#include "paddle_lite/paddle_lite.h"
#include "paddle_lite/training/loss_tally.h"

namespace paddle_lite {

// Measures a network's losses, and the metrics that go with them, on whole data sets.
class Evaluator {
 public:
  explicit Evaluator(const Network& network);

  const Plan& plan() const { return executor_.plan(); }

  Evaluation Run(BatchSource& source, int batch_size);

 private:
  Network network_;
  LossTally tally_;
  Executor executor_;
};

}  // namespace paddle_lite
