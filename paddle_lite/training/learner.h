#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "paddle_lite/network/executor.h"
#include "paddle_lite/training/augmenter.h"
#include "paddle_lite/training/loss_tally.h"
#include "paddle_lite/training/optimizer.h"
#include "paddle_lite/training/ranks/gradient_exchange.h"
#include "paddle_lite/training/ranks/ranks.h"

namespace paddle_lite {

// Takes training steps: forward, backward and update. A step does not wait for the device, and
// allocates nothing unless its batch is the largest so far.
class Learner {
 public:
  // What an observer of Step is told besides the nodes.
  static constexpr int kFed = -1;
  static constexpr int kUpdated = -2;

  // Each of several ranks is given the whole batch, and works on its share. Their steps do wait.
  explicit Learner(const Network& network, const Ranks& ranks = Ranks());

  void Step(const Batch& batch, double learning_rate, const Executor::Observer& observer = {});
  // One update, for the mean loss over at most batches_per_step batches.
  void Step(std::span<const Batch> batches, double learning_rate);

  // With the weights, these three are all that the next step depends on.
  const NamedMatrices& OptimizerState() const { return named_state_; }
  void set_step(int64_t steps_done) { step_ = steps_done; }
  LossTally& tally() { return tally_; }

  // These wait for the device.
  double MeanLoss() const { return tally_.Mean(); }
  void ResetMeanLoss() { tally_.Reset(); }
  // The first batch whose loss was not finite. No weight has changed since. Batch i of step s, both
  // from 0, has the number s * batches_per_step + i.
  std::optional<int64_t> FirstBadStep() const { return tally_.FirstBadStep(); }
  // Runs that batch again, and names the first layer with a value that is not finite.
  std::string FindNonFinite(const Batch& batch, int64_t number);

 private:
  Matrix NewState(const std::string& kind, int parameter);
  void Feed(const Batch& whole, int64_t number);
  void WeighBatches(std::span<const Batch> batches);
  void UploadRates(double learning_rate);
  void RunOperations(const Executor::Observer& observer);
  void FinishGradients(const Executor::Observer& observer, WriteMode mode);
  void Update();

  Network network_;
  Ranks ranks_;
  OptimizerSettings settings_;
  LossTally tally_;
  Executor executor_;
  Augmenter augmenter_;
  std::vector<OwnedMatrix> state_;
  NamedMatrices named_state_;
  std::vector<UpdateTarget> targets_;
  OwnedMatrix rates_;
  OwnedMatrix gradient_scale_;
  std::unique_ptr<Replayable> replayable_;
  int batches_per_step_;
  std::vector<double> loss_shares_;  // For each batch of a step, each loss's.
  int64_t step_ = 0;
  std::optional<BatchShare> share_;  // These two are absent if there is one rank.
  std::optional<GradientExchange> exchange_;
};

}  // namespace paddle_lite
