#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "paddle_lite/batching/input_batcher.h"
#include "paddle_lite/training/optimizer.h"
#include "paddle_lite/training/run_evaluator.h"
#include "paddle_lite/training/save_dir/save_dir.h"
#include "paddle_lite/training/step_batches.h"
#include "paddle_lite/training/stopwatch.h"

namespace paddle_lite {

// The parts of a run. They refer to each other, so they never move.
struct RunParts {
  RunSettings settings;
  TrainingData data{settings};
  SaveDir save_dir{settings};
  StopSignal stop{settings};
  std::unique_ptr<Learner> learner = {};
  std::unique_ptr<RunEvaluator> evaluator = {};
  std::unique_ptr<BatchSource> train = {};  // Null if the caller passes the batches.
  std::unique_ptr<Schedule> schedule = {};
  int64_t steps = 0;  // Those of the whole run; 0 if that is not known.
  RunState state = {};
  std::filesystem::path checkpoint = {};  // One of the present state, if there is one.
  bool is_fine_tuning = false;

  // Whether the model is to be calibrated, but the rows are too few for a validation split.
  bool needs_stand_in_folds() const;
  // What a checkpoint holds besides the weights and `state`.
  NamedMatrices StateBesidesWeights() const;
};

// If `needs_data` is false, there may be no training data, and the caller passes the batches.
std::unique_ptr<RunParts> SetUpRun(RunSettings settings, bool needs_data);

// How a model did on samples that it was not trained on, or how the folds did that stand in for it.
struct HeldOutScores {
  // Adds those of another fold.
  void Pool(const HeldOutScores& other);

  Assessment assessment = {};
  std::optional<StartingScores> start = {};
  HeldOutFindings findings = {};
  int folds = 0;
};

struct TrainedModel : TrainSummary {
  SharedModel model;
  HeldOutScores held_out = {};
};

// The training loop, as Trainer describes it. A "pass" in these names is an epoch.
class TrainingRun {
 public:
  // The arguments are those of SetUpRun.
  TrainingRun(RunSettings settings, bool needs_data);

  bool Step();
  double Step(const Inputs& samples);
  bool is_over() const;
  TrainProgress Progress() const;
  SharedModel Snapshot() const { return parts_->learner->Snapshot(); }
  std::filesystem::path SaveCheckpoint();
  TrainedModel Finish();

 private:
  void BeginPass();
  void SeekInPass();
  void ReadAheadOrEndPass();
  void TakeStep();
  void AfterStep();
  void EndPass();
  void RecordInterval();
  void Record(const RunRecord& record);
  void CheckLoss();
  void ChooseAndJudge(TrainedModel& result);

  std::unique_ptr<RunParts> parts_;
  // These five are the parts that the loop uses most.
  const RunSettings& settings_ = parts_->settings;
  RunState& state_ = parts_->state;
  StopSignal& stop_ = parts_->stop;
  StepRunner& step_runner_ = parts_->learner->step_runner;
  BatchSource* train_ = parts_->train.get();

  int batch_size_ = settings_.batch_size();
  StepBatches batches_;
  bool has_next_batches_ = false;  // Whether the next step's batches have been read.
  std::optional<Deal> shards_;     // Set if there are several ranks.
  std::optional<InputBatcher> batcher_;
  Batch host_batch_;
  std::string failure_;                  // The error message, once a loss was not finite.
  RunPosition start_ = state_.position;  // Where this process started or resumed the run.
  Stopwatch clock_;
  Stopwatch since_progress_;
  Stopwatch since_checkpoint_;
};

// Trains to the end, and then runs the config's `trials`.
TrainedModel TrainWithTrials(const RunSettings& settings);
// Repeats a run on as many folds as hold out its config's min_validation_rows, or on all five.
// Gives no folds if that fails or is stopped.
HeldOutScores RunStandInFolds(RunSettings settings, int64_t samples);
// A fold saves nothing, and is silent, since the run on all the data gives the same notices.
TrainedModel TrainOnFold(RunSettings settings, const Fold& fold);

// Adds a run's verdict to its report, or says why it has none.
void ReportVerdict(const TrainedModel& trained, bool has_teacher, Report& report);

}  // namespace paddle_lite
