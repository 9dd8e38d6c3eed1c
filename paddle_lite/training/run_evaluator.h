#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "paddle_lite/training/early_stopper.h"
#include "paddle_lite/training/learner.h"
#include "paddle_lite/training/training_data.h"

namespace paddle_lite {

// Whether the caller of any rank has asked the run to stop.
class StopSignal {
 public:
  explicit StopSignal(const RunSettings& settings) : settings_(settings) {}

  // All ranks have to call this at the same points.
  bool Poll() {
    is_set_ = is_set_ || settings_.ranks.Any(settings_.should_stop && settings_.should_stop());
    return is_set_;
  }
  bool is_set() const { return is_set_; }

 private:
  const RunSettings& settings_;
  bool is_set_ = false;
};

// Evaluates a run's model on held-out data after each epoch, and chooses the final one. An
// evaluation that the stop signal interrupts gives nothing.
class RunEvaluator {
 public:
  RunEvaluator(const RunSettings& settings, Learner& learner, StopSignal& stop);

  const Plan& plan() const { return evaluator_.plan(); }
  EarlyStopper& stopper() { return stopper_; }

  // Opens the validation split and the test data. Call it after the training data is opened.
  void OpenHeldOut(const TrainingData& data, bool reads_train_data);
  bool has_held_out() const { return held_out() != nullptr; }
  // Lets the task put off early stopping, where the held-out data is too little to trust.
  void ChooseLeastPasses(int64_t steps_in_pass);
  // Throws if early stopping has a metric that the held-out data cannot give.
  void RequireMetricToStopOn();

  std::optional<Evaluation> EvaluatePass(int pass);
  // Gives the model the best epoch's weights, which `pass` becomes, lets the tasks
  // calibrate it, and evaluates it if there is data. `latest` is the present weights' EvaluatePass,
  // if known.
  std::optional<Evaluation> Finish(BatchSource* train, const std::optional<Evaluation>& latest,
                                   int& pass);

 private:
  BatchSource* held_out() const { return (validation_ ? validation_ : test_).get(); }
  std::optional<Evaluation> Evaluate(BatchSource& source);

  const RunSettings& settings_;
  Learner& learner_;
  StopSignal& stop_;
  Evaluator evaluator_;
  EarlyStopper stopper_;
  std::unique_ptr<BatchSource> validation_;
  std::unique_ptr<BatchSource> test_;
  std::set<std::string> noticed_;  // Notices that every epoch would repeat.
};

}  // namespace paddle_lite
