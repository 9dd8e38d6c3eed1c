// What decides when a run ends, and which of its weights the model gets.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "paddle_lite/network/executor.h"
#include "paddle_lite/tasks/task.h"
#include "paddle_lite/training/evaluator.h"
#include "paddle_lite/training/learner.h"
#include "paddle_lite/training/save_dir/checkpoint.h"
#include "paddle_lite/training/training_data.h"

namespace paddle_lite {

// Early stopping: keeps a copy of the best epoch's weights, and stops the run after `patience`
// epochs without a better one. It does nothing if the config has no early_stopping.
class EarlyStopper {
 public:
  EarlyStopper(const Network& network, const MetricTraitsByName& metrics);

  bool is_enabled() const { return enabled_; }
  // Call these two before the first epoch.
  void Disable() { enabled_ = false; }
  void set_min_passes(int passes) { min_passes_ = passes; }

  // Whether some data cannot give the metric, whatever the model.
  bool needs_certain_data() const { return enabled_ && metric_.need != nullptr; }
  // Throws if this data cannot, since no epoch could then be chosen.
  void RequireDefinedMetric(const Evaluation& evaluation, const std::string& data_name) const;

  // Call after each epoch. If it is the best so far, its weights are copied.
  void Observe(int pass, const Evaluation& evaluation);
  // Like Observe, but copies no weights. A resumed run replays its earlier epochs through this.
  // Returns whether the epoch is the best so far.
  bool Replay(int pass, const Evaluation& evaluation);
  // The copy of the best weights, by their names in a checkpoint. Its values are undefined until
  // has_best().
  NamedMatrices NamedWeights() const;
  bool has_best() const { return best_pass_ > 0; }
  bool has_stopped() const { return has_stopped_; }

  // Copies the best weights back into the network, and returns their epoch.
  int RestoreBest(int last_pass);

 private:
  Network network_;
  const EarlyStoppingConfig& config_;
  MetricTraits metric_;
  bool enabled_;
  int min_passes_;  // Up to this epoch, the latest counts as the best.
  bool has_stopped_ = false;
  int best_pass_ = 0;
  double best_score_ = 0;
  std::map<size_t, OwnedMatrix> best_weights_;  // Of the parameters that training changes.
};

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

  // Call it before the first step. It gives nothing if no samples will judge the run.
  std::optional<StartingScores> AssessStart();
  std::optional<Evaluation> EvaluatePass(int pass);
  // Gives the model the best epoch's weights, which `pass` becomes, and lets the tasks calibrate
  // it. `findings` is as in Calibration. Returns whether the last evaluation still describes the
  // model.
  bool ChooseFinalModel(BatchSource* train, bool calibrates_probabilities,
                        HeldOutFindings& findings, int& pass);
  // Whether there are samples that the model was not trained on.
  bool can_judge() const { return judging_source() != nullptr; }
  // On those samples. `latest` is the last evaluation, if that still describes the model.
  std::optional<Assessment> Assess(const std::optional<Evaluation>& latest);
  std::optional<Evaluation> Evaluate(BatchSource& source);

 private:
  // What each epoch is evaluated on. Rows that are held out only for calibration give way to test
  // data.
  BatchSource* held_out() const;
  BatchSource* judging_source() const { return (test_ ? test_ : validation_).get(); }
  WritingOptions Writing(const std::string& whose) const;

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
