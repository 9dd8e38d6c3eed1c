#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "paddle_lite/network/executor.h"
#include "paddle_lite/training/loss_tally.h"
#include "paddle_lite/training/optimizer.h"

namespace paddle_lite {

// Takes training steps: forward, backward and update. A step does not wait for the device, and
// allocates nothing unless its batch is the largest so far.
class Learner {
 public:
  // What an observer of Step is told besides the nodes.
  static constexpr int kFed = -1;
  static constexpr int kUpdated = -2;

  explicit Learner(const Network& network);

  void Step(const Batch& batch, double learning_rate, const Executor::Observer& observer = {});

  // These wait for the device.
  double MeanLoss() const { return tally_.Mean(); }
  void ResetMeanLoss() { tally_.Reset(); }
  // The first step, counted from 0, whose loss was not finite. No weight has changed since.
  std::optional<int64_t> FirstBadStep() const { return tally_.FirstBadStep(); }
  // Runs that step's batch again, and names the first layer with a value that is not finite.
  std::string FindNonFinite(const Batch& batch, int64_t step);

 private:
  Matrix NewState(int parameter);
  void Feed(const Batch& batch, int64_t step);
  void RunOperations(const Executor::Observer& observer);

  Network network_;
  OptimizerSettings settings_;
  LossTally tally_;
  Executor executor_;
  std::vector<OwnedMatrix> state_;
  std::vector<UpdateTarget> targets_;
  OwnedMatrix rates_;
  OwnedMatrix gradient_scale_;
  std::unique_ptr<Replayable> replayable_;
  int64_t step_ = 0;
};

}  // namespace paddle_lite
