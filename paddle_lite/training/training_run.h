#pragma once

#include <memory>
#include <optional>
#include <set>

#include "paddle_lite/batching/input_batcher.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/training/early_stopper.h"
#include "paddle_lite/training/evaluator.h"
#include "paddle_lite/training/save_dir/checkpoint.h"
#include "paddle_lite/training/save_dir/run_log.h"
#include "paddle_lite/training/save_dir/save_dir.h"
#include "paddle_lite/training/schedule.h"
#include "paddle_lite/training/step_batches.h"
#include "paddle_lite/training/step_runner.h"
#include "paddle_lite/training/stopwatch.h"
#include "paddle_lite/training/training_data.h"
#include "paddle_lite/training/weight_average.h"

namespace paddle_lite {

// The implementation of a Trainer. training_setup.cc starts or resumes the run, and training_run.cc
// has its loop. A "pass" in these names is an epoch.
class TrainingRun {
 public:
  // If `needs_data` is false, there may be no training data, and the caller passes the batches to
  // Step.
  TrainingRun(const ConfigFile& config, TrainOptions options, const RunOptions& given,
              bool needs_data);

  bool Step();
  double Step(const Inputs& samples);
  bool is_over() const;
  TrainProgress Progress() const;
  Model Snapshot() const;
  std::filesystem::path SaveCheckpoint();
  TrainResult Finish();

 private:
  std::optional<Checkpoint> OpenSaveDir(const Notice& notice);
  void RequireSameRunOnAllRanks(bool use_gpu) const;
  void Build(Encoders encoders, const RunOptions& run);
  void OpenSources();
  void WaitForRareClass(int64_t steps_in_pass);
  void RequireSavable() const;
  void RequireMetricToStopOn();
  void StartFrom(const std::optional<ModelFile>& initial);
  void Restore(const Checkpoint& checkpoint);
  NamedMatrices StateBesidesWeights() const;

  void BeginPass();
  void SeekInPass();
  void ReadAheadOrEndPass();
  void TakeStep();
  void AfterStep();
  void EndPass();
  void RecordInterval();
  void Record(const RunRecord& record);
  void CheckLoss();
  std::filesystem::path WriteToSaveDir(const GatherTensor& gather);
  void SetDecisionThreshold();
  bool ShouldStop();
  bool writes_checkpoints() const {
    return !options_.save_dir.empty() && config_->proto().checkpoint().keep() > 0;
  }
  // Returns nothing if should_stop interrupted the evaluation.
  std::optional<Evaluation> Evaluate(BatchSource& source);

  std::shared_ptr<const ConfigFile> config_;
  TrainOptions options_;
  Ranks ranks_;
  int batch_size_;
  int passes_;
  TrainingData data_;
  std::optional<SaveDir> save_dir_;  // With several ranks, only rank 0 has these two.
  std::optional<RunLog> log_;

  std::shared_ptr<ModelState> model_;
  std::optional<DividedTables> tables_;
  std::optional<FrozenFeatures> frozen_features_;
  std::optional<StepRunner> step_runner_;
  std::optional<Evaluator> evaluator_;
  std::optional<EarlyStopper> stopper_;
  std::optional<WeightAverage> average_;
  std::optional<Schedule> schedule_;
  std::unique_ptr<BatchSource> train_;  // Null if the caller passes the batches.
  std::unique_ptr<BatchSource> validation_;
  std::unique_ptr<BatchSource> test_;
  std::optional<Deal> shards_;  // Set if there are several ranks.
  std::optional<StepBatches> batches_;
  std::optional<InputBatcher> batcher_;
  Batch host_batch_;
  int64_t steps_ = 0;

  RunState state_;
  bool has_next_batches_ = false;  // Whether the next step's batches have been read.
  bool stopped_ = false;
  std::string failure_;               // The error message, once a loss was not finite.
  std::filesystem::path checkpoint_;  // A checkpoint of the current state, if there is one.
  std::set<std::string> noticed_;     // Notices that every epoch would repeat.
  RunPosition start_;  // The position at which this process started or resumed the run.
  Stopwatch clock_;
  Stopwatch since_progress_;
  Stopwatch since_checkpoint_;
};

}  // namespace paddle_lite
