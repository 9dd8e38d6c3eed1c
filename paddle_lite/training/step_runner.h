#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "paddle_lite/network/executor.h"
#include "paddle_lite/network/ranks.h"
#include "paddle_lite/tasks/teaching/soft_targets.h"
#include "paddle_lite/training/augmenter.h"
#include "paddle_lite/training/frozen_features.h"
#include "paddle_lite/training/loss_meter.h"
#include "paddle_lite/training/optimizer.h"
#include "paddle_lite/training/ranks/batch_shard.h"
#include "paddle_lite/training/ranks/gradient_reducer.h"

namespace paddle_lite {

// Runs training steps: forward, backward and optimizer update. A step does not synchronise with the
// device, and allocates nothing unless its batch is the largest so far.
class StepRunner {
 public:
  // An observer of Step gets Executor::kFed, then node indices, and this after the update.
  static constexpr int kUpdated = -2;

  // With several ranks, each is given its shard of a batch, or the whole to take that from. Their
  // steps do synchronise with the device.
  explicit StepRunner(const Network& network, const Ranks& ranks = Ranks(),
                      FrozenFeatures* frozen_features = nullptr,
                      SoftTargets* soft_targets = nullptr);

  void Step(const Batch& batch, double learning_rate, const Executor::Observer& observer = {});
  // Gradient accumulation: one update for the mean loss over at most batches_per_step batches.
  void Step(std::span<const Batch> batches, double learning_rate);

  // These three and the weights are all the state that a checkpoint has to restore.
  const NamedMatrices& OptimizerState() const { return named_state_; }
  void set_step(int64_t steps_done) { step_ = steps_done; }
  LossMeter& loss_meter() { return loss_meter_; }

  // These synchronise with the device.
  double MeanLoss() const { return loss_meter_.Mean(); }
  void ResetMeanLoss() { loss_meter_.Reset(); }
  // The number of the first batch whose loss was not finite; no weight has been updated since.
  // Batch i of step s, both counted from 0, has the number s * batches_per_step + i.
  std::optional<int64_t> FirstNonFiniteBatch() const { return loss_meter_.FirstNonFiniteBatch(); }
  // Runs that batch again, and names the first layer with a value that is not finite.
  std::string FindNonFinite(const Batch& batch, int64_t number);

 private:
  void AddTarget(int parameter);
  Matrix NewState(const std::string& prefix, const GraphParameter& parameter,
                  const HeldMatrix& like);
  // The rows of a parameter, or of its dense gradient, that this rank updates.
  Matrix OwnPart(int parameter, const Matrix& whole) const;
  // Returns this rank's shard of the batch.
  const Batch& Feed(const Batch& given, int64_t number);
  void WeighBatches(std::span<const Batch> batches);
  void UploadRates(double learning_rate);
  void RunOperations(const Executor::Observer& observer);
  void FinishGradients(const Executor::Observer& observer, WriteMode mode);
  void FindGradientScale();
  void Update();

  Network network_;
  Ranks ranks_;
  OptimizerSettings settings_;
  LossMeter loss_meter_;
  FrozenFeatures* frozen_features_;  // If null, frozen layers run in every step.
  SoftTargets* soft_targets_;        // If null, a batch's labels are its targets.
  Executor executor_;
  Augmenter augmenter_;
  std::vector<OwnedMatrix> state_;
  NamedMatrices named_state_;
  std::vector<UpdateTarget> targets_;
  OwnedMatrix rates_;
  OwnedMatrix gradient_scale_;
  std::unique_ptr<Replayable> replayable_;
  int batches_per_step_;
  // The weight of each loss in each accumulated batch, as [batch][loss].
  std::vector<double> loss_shares_;
  int64_t step_ = 0;
  std::optional<BatchShard> shard_;  // These two are set only if there are several ranks.
  std::optional<GradientReducer> reducer_;
  // For clipping on several ranks: the gradients that this rank adds to the norm, and their share.
  std::vector<UpdateTarget> counted_;
  OwnedMatrix squared_norm_;
};

}  // namespace paddle_lite
