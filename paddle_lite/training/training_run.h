#pragma once

#include <memory>
#include <optional>
#include <set>

#include "paddle_lite/batching/input_batcher.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/training/early_stopper.h"
#include "paddle_lite/training/evaluator.h"
#include "paddle_lite/training/learner.h"
#include "paddle_lite/training/save_dir/checkpoint.h"
#include "paddle_lite/training/save_dir/run_log.h"
#include "paddle_lite/training/save_dir/save_dir.h"
#include "paddle_lite/training/schedule.h"
#include "paddle_lite/training/step_batches.h"
#include "paddle_lite/training/stopwatch.h"
#include "paddle_lite/training/training_data.h"

namespace paddle_lite {

// What is behind a Trainer. training_setup.cc starts or resumes it, and training_run.cc runs it.
class TrainingRun {
 public:
  // Without `needs_data`, the host may give the batches.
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
  std::filesystem::path WriteToSaveDir();
  bool ShouldStop();
  bool writes_checkpoints() const {
    return !options_.save_dir.empty() && config_->proto().checkpoint().keep() > 0;
  }
  // Absent if the run was stopped meanwhile.
  std::optional<Evaluation> Evaluate(BatchSource& source);

  std::shared_ptr<const ConfigFile> config_;
  TrainOptions options_;
  Ranks ranks_;
  int batch_size_;
  int passes_;
  TrainingData data_;
  std::optional<SaveDir> save_dir_;  // Of several ranks, only the first has these two.
  std::optional<RunLog> log_;

  std::shared_ptr<ModelState> model_;
  std::optional<Learner> learner_;
  std::optional<Evaluator> evaluator_;
  std::optional<EarlyStopper> stopper_;
  std::optional<Schedule> schedule_;
  std::unique_ptr<BatchSource> train_;  // Null if the host gives the batches.
  std::unique_ptr<BatchSource> validation_;
  std::unique_ptr<BatchSource> test_;
  std::optional<StepBatches> batches_;
  std::optional<InputBatcher> batcher_;
  Batch host_batch_;
  int64_t steps_ = 0;

  RunState state_;
  bool has_next_batches_ = false;  // Whether those of the next step have been read.
  bool stopped_ = false;
  std::string failure_;               // Set once the loss was not finite.
  std::filesystem::path checkpoint_;  // One that holds the present state, if there is any.
  std::set<std::string> noticed_;     // Notices that every epoch would repeat.
  RunPosition start_;                 // Where this process took over.
  Stopwatch clock_;
  Stopwatch since_progress_;
  Stopwatch since_checkpoint_;
};

}  // namespace paddle_lite
