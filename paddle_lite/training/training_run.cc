#include "paddle_lite/training/training_run.h"

#include <algorithm>

#include "math/philox.h"
#include "paddle_lite/tasks/classify/decision.h"
#include "paddle_lite/tasks/classify/rare_class.h"
#include "paddle_lite/tasks/forecast/interval_calibration.h"
#include "paddle_lite/training/ranks/slice_gathering.h"

namespace paddle_lite {
namespace {

constexpr double kSecondsBetweenReports = 0.1;

// How often the training loss is logged, in addition to the end of each epoch.
int64_t StepsBetweenRecords(int64_t steps) {
  return steps == 0 ? 100 : std::clamp<int64_t>(steps / 200, 1, 1000);
}

// A source that ends early once the run is asked to stop, so that a long evaluation does not delay
// the checkpoint.
class StoppableSource : public BatchSource {
 public:
  StoppableSource(BatchSource& source, std::function<bool()> should_stop)
      : source_(source), should_stop_(std::move(should_stop)) {}

  int64_t samples() const override { return source_.samples(); }
  const std::string& name() const override { return source_.name(); }
  void StartPass(std::optional<uint64_t> shuffle_key) override { source_.StartPass(shuffle_key); }
  bool Next(int batch_size, Batch& batch) override {
    return !should_stop_() && source_.Next(batch_size, batch);
  }
  int64_t NextDealt(int count, const Deal& deal, Batch& batch) override {
    return should_stop_() ? 0 : source_.NextDealt(count, deal, batch);
  }

 private:
  BatchSource& source_;
  std::function<bool()> should_stop_;
};

}  // namespace

bool TrainingRun::is_over() const {
  const bool has_end = train_ || options_.steps_in_pass > 0;
  return stopped_ || stopper_->has_stopped() ||
         (has_end && !state_.position.in_pass && state_.position.pass >= passes_);
}

bool TrainingRun::Step() {
  data_.RequireTrain();
  Require(train_ != nullptr,
          "steps_in_pass is set, so the caller supplies the batches; pass one to Step");
  while (!ShouldStop() && !is_over() && !has_next_batches_) {
    if (!state_.position.in_pass) BeginPass();
    SeekInPass();
    if (!stopped_) ReadAheadOrEndPass();
  }
  if (is_over()) return false;
  TakeStep();
  ReadAheadOrEndPass();
  AfterStep();
  return true;
}

double TrainingRun::Step(const Inputs& samples) {
  if (train_) {
    Fail(
        "this run takes its batches from {}; to give your own, set steps_in_pass, or leave out "
        "the training data",
        train_->name());
  }
  const auto end_pass_if_due = [this] {
    const RunPosition& position = state_.position;
    if (position.in_pass && options_.steps_in_pass > 0 &&
        position.steps_in_pass >= options_.steps_in_pass) {
      EndPass();
    }
  };
  end_pass_if_due();  // The run may have been interrupted during the last epoch's evaluation.
  Require(!is_over(), "the run is over after {} steps, so Step cannot be called again",
          state_.position.step);
  if (!batcher_)
    batcher_.emplace(model_->graph, evaluator_->plan(), /*finite_only=*/true,
                     model_->options.on_notice);
  batcher_->Fill(samples, host_batch_);
  Require(host_batch_.samples > 0, "a step needs samples, got none");
  batches_->Divide(state_.position.step, model_->graph, host_batch_);
  if (!state_.position.in_pass) BeginPass();
  const std::vector<double> before = step_runner_->loss_meter().Totals();
  TakeStep();
  const double loss = step_runner_->loss_meter().MeanSince(before);
  CheckLoss();
  end_pass_if_due();
  AfterStep();
  ShouldStop();
  return loss;
}

void TrainingRun::BeginPass() {
  RunPosition& position = state_.position;
  ++position.pass;
  position.in_pass = true;
  position.steps_in_pass = position.samples_in_pass = 0;
  step_runner_->ResetMeanLoss();
  state_.recorded_totals = step_runner_->loss_meter().Totals();
}

// Starts the epoch's data, and skips the samples that were trained on before a resume. This relies
// only on a source giving the same order for the same shuffle key.
void TrainingRun::SeekInPass() {
  const RunPosition& position = state_.position;
  const uint64_t order = RandomKey(model_->options.seed, fmt::format("pass {}", position.pass));
  train_->StartPass(config_->proto().shuffle() ? std::optional(order) : std::nullopt);
  int64_t skipped = 0;
  for (Batch batch; skipped < position.samples_in_pass;) {
    const int64_t taken = train_->NextDealt(batch_size_, Deal::None(), batch);
    if (taken == 0) break;
    skipped += taken;
    if (ShouldStop()) return;
  }
  Require(skipped == position.samples_in_pass,
          "{}: cannot resume: the data has changed, and no batch ends after {} samples",
          train_->name(), position.samples_in_pass);
}

// Reading one step ahead detects the end of an epoch right after its last step, so that step's
// checkpoint includes the epoch's evaluation.
void TrainingRun::ReadAheadOrEndPass() {
  has_next_batches_ = batches_->Read(state_.position.step, *train_, batch_size_, shards_);
  if (!has_next_batches_) EndPass();
}

void TrainingRun::TakeStep() {
  Require(failure_.empty(), "{}", failure_);
  RunPosition& position = state_.position;
  if (position.step == start_.step) clock_ = since_progress_ = since_checkpoint_ = Stopwatch();
  const std::span<const Batch> batches = batches_->Of(position.step);
  const double learning_rate = schedule_->RateAt(position.step);
  try {
    step_runner_->Step(batches, learning_rate);
  } catch (const Error& error) {
    Fail("step {}{}: {}", position.step + 1, train_ ? ", on a batch of " + train_->name() : "",
         error.what());
  }
  has_next_batches_ = false;
  checkpoint_.clear();
  position.learning_rate = learning_rate;
  ++position.step;
  ++position.steps_in_pass;
  average_->Update(position.step);
  for (const Batch& batch : batches) {
    position.samples += batch.samples + batch.place.others;
    position.samples_in_pass += batch.samples + batch.place.others;
  }
  if (position.step % batches_->steps_kept() == 0) CheckLoss();
  if (position.step % StepsBetweenRecords(steps_) == 0) RecordInterval();
}

void TrainingRun::AfterStep() {
  const int64_t step = state_.position.step;
  const CheckpointConfig& every = config_->proto().checkpoint();
  if (writes_checkpoints() &&
      ((every.every_steps() > 0 && step % every.every_steps() == 0) ||
       (every.every_minutes() > 0 &&
        ranks_.Any(since_checkpoint_.seconds() >= 60 * every.every_minutes())))) {
    SaveCheckpoint();
  }
  if (options_.on_progress && step % batches_->steps_kept() == 0 &&
      since_progress_.seconds() >= kSecondsBetweenReports) {
    since_progress_ = Stopwatch();
    options_.on_progress(Progress());
  }
}

void TrainingRun::EndPass() {
  RecordInterval();
  std::optional<Evaluation> evaluation;
  if (validation_ || test_) {
    BatchSource& source = validation_ ? *validation_ : *test_;
    average_->WhileApplied([&] {
      evaluation = Evaluate(source);
      if (!evaluation) return;
      stopper_->RequireBothClasses(*evaluation, source.name());
      stopper_->Observe(state_.position.pass, *evaluation);
    });
    if (!evaluation) return;  // The epoch stays unfinished, and a resumed run evaluates it again.
  }
  RunPosition& position = state_.position;
  position.in_pass = false;
  checkpoint_.clear();
  Record({position.step, position.pass, position.learning_rate, step_runner_->MeanLoss(),
          /*ends_pass=*/true, evaluation});
  if (options_.on_pass) options_.on_pass(Progress(), evaluation);
}

void TrainingRun::RecordInterval() {
  CheckLoss();
  const RunPosition& position = state_.position;
  if (position.step == (state_.history.empty() ? 0 : state_.history.back().step)) return;
  const double loss = step_runner_->loss_meter().MeanSince(state_.recorded_totals);
  state_.recorded_totals = step_runner_->loss_meter().Totals();
  Record({position.step, position.pass, position.learning_rate, loss});
}

void TrainingRun::Record(const RunRecord& record) {
  state_.history.push_back(record);
  if (log_) log_->AddLast(state_.history);
}

void TrainingRun::CheckLoss() {
  const std::optional<int64_t> number = step_runner_->FirstNonFiniteBatch();
  if (!number) return;
  if (failure_.empty()) {
    const int batches_per_step = config_->proto().batches_per_step();
    const int64_t step = *number / batches_per_step;
    failure_ = fmt::format(
        "step {}: the loss is not finite; the first NaN or infinity is in {}. Try a lower "
        "learning_rate, or clip_norm",
        step + 1,
        step_runner_->FindNonFinite(batches_->Of(step)[*number % batches_per_step], *number));
    if (log_) log_->DrawCurve(state_.history);
  }
  Fail("{}", failure_);
}

bool TrainingRun::ShouldStop() {
  stopped_ = stopped_ || ranks_.Any(options_.should_stop && options_.should_stop());
  return stopped_;
}

std::optional<Evaluation> TrainingRun::Evaluate(BatchSource& source) {
  StoppableSource stoppable(source, [this] { return ShouldStop(); });
  Evaluation evaluation = evaluator_->Run(stoppable, batch_size_);
  if (stopped_) return std::nullopt;
  // Ranks may round differently, but must all stop at the same epoch.
  ranks_.BroadcastFromRank0(evaluation);
  if (&source != test_.get()) evaluation.data = &source == train_.get() ? "train" : "validation";
  for (const std::string& problem : DescribeUndefinedMetrics(evaluation, source.name())) {
    if (noticed_.insert(problem).second) NoticeOf(model_->options)(problem);
  }
  return evaluation;
}

TrainProgress TrainingRun::Progress() const {
  const RunPosition& position = state_.position;
  TrainProgress progress{position.pass,         passes_,
                         position.step,         steps_,
                         position.samples,      step_runner_->MeanLoss(),
                         position.learning_rate};
  if (position.step == start_.step) return progress;
  progress.seconds = clock_.seconds();
  progress.samples_per_second =
      static_cast<double>(position.samples - start_.samples) / progress.seconds;
  progress.seconds_left = progress.seconds *
                          static_cast<double>(std::max<int64_t>(steps_ - position.step, 0)) /
                          static_cast<double>(position.step - start_.step);
  return progress;
}

Model TrainingRun::Snapshot() const {
  Require(!tables_,
          "no rank has the whole model, since divide_tables is set; save a checkpoint instead");
  auto copy = std::make_shared<ModelState>(*config_, model_->options,
                                           WithOwnCalibration(model_->graph.encoders()));
  model_->backend->Wait();
  copy->weights.CopyFrom(model_->weights, *copy->backend);
  copy->backend->Wait();
  average_->CopyTo(copy->weights);
  model_->backend->Wait();
  return Model(std::move(copy));
}

std::filesystem::path TrainingRun::SaveCheckpoint() {
  Require(!options_.save_dir.empty(), "a checkpoint needs a save_dir");
  if (!checkpoint_.empty()) return checkpoint_;
  CheckLoss();
  std::filesystem::path written;
  WriteOnRank0(ranks_, model_->network(), StateBesidesWeights(),
               [&](const GatherTensor& gather) { written = WriteToSaveDir(gather); });
  checkpoint_ = ranks_.ValueOfRank0(written.string());
  since_checkpoint_ = Stopwatch();
  return checkpoint_;
}

std::filesystem::path TrainingRun::WriteToSaveDir(const GatherTensor& gather) {
  const int64_t step = state_.position.step;
  std::filesystem::path path = save_dir_->CheckpointPath(step);
  state_.loss_totals = step_runner_->loss_meter().Totals();
  state_.recorded_totals.resize(state_.loss_totals.size());
  try {
    WriteCheckpoint(path, model_->network(), StateBesidesWeights(), state_, gather);
  } catch (const Error& error) {
    Fail("step {}: {}", step, error.what());
  }
  save_dir_->KeepCheckpoints(std::max(config_->proto().checkpoint().keep(), 1), step);
  return path;
}

void TrainingRun::SetDecisionThreshold() {
  const DecisionThresholdConfig& config = config_->proto().decision_threshold();
  std::optional<double> threshold;
  if (FindDecidedLabel(model_->graph) != nullptr) {
    if (config.has_probability()) {
      threshold = config.probability();
    } else if (validation_) {
      threshold = ChooseDecisionThreshold(model_->network(), *evaluator_, *validation_, batch_size_,
                                          ranks_);
    }
  }
  model_->graph.set_decision_threshold(threshold);
  if (threshold) return;
  NoticeOf(model_->options)(
      "decision_threshold needs a label with two classes, and a `probability` or a validation "
      "split with both of them; the answer is the likeliest class");
}

TrainResult TrainingRun::Finish() {
  CheckLoss();
  const RunPosition& position = state_.position;
  if (position.in_pass && !train_ && options_.steps_in_pass == 0 && !stopped_) EndPass();
  // The final checkpoint has the last weights and not the best, so that training can continue from
  // it.
  if (writes_checkpoints()) SaveCheckpoint();
  if (log_) log_->DrawCurve(state_.history);

  TrainResult result{Model(model_), {}, position.pass, position.step, stopped_, checkpoint_};
  if (stopped_) return result;
  average_->CopyTo(model_->weights);
  result.pass = stopper_->RestoreBest(position.pass);
  if (config_->proto().has_decision_threshold()) SetDecisionThreshold();
  result.threshold = model_->graph.decision_threshold();
  std::optional<Evaluation> evaluation;
  if (!position.in_pass && position.step > start_.step && result.pass == position.pass &&
      !result.threshold && !(validation_ && test_)) {
    evaluation = state_.history.back().evaluation;
  }
  if (validation_ && CalibrateIntervals(model_->network(), *evaluator_, *validation_,
                                        train_->samples(), batch_size_, ranks_))
    evaluation.reset();
  BatchSource* source = (test_ ? test_ : (validation_ ? validation_ : train_)).get();
  if (!evaluation && source != nullptr) evaluation = Evaluate(*source);
  result.stopped = stopped_;
  if (stopped_) return result;
  model_->backend->Wait();  // The caller will read the weights through other back ends.
  // The caller's batches cannot be evaluated again, so the result is their training loss in the
  // last epoch.
  result.evaluation = evaluation.value_or(
      Evaluation{position.samples_in_pass, step_runner_->MeanLoss(), {}, "train"});
  WriteOnRank0(ranks_, model_->network(), {}, [this](const GatherTensor& gather) {
    if (!save_dir_) return;
    WriteModelFile(save_dir_->ModelPath(), model_->graph, model_->weights, *model_->backend,
                   Precision::kAsLoaded, {.gather = gather});
  });
  return result;
}

}  // namespace paddle_lite
