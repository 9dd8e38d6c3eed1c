#include "paddle_lite/training/training_run.h"
#include <algorithm>
#include "math/philox.h"
#include "paddle_lite/training/settings.h"

namespace paddle_lite {
namespace {

constexpr double kSecondsBetweenReports = 0.1;

// How often the training loss is logged, in addition to the end of each epoch.
int64_t StepsBetweenRecords(int64_t steps) {
  return steps == 0 ? 100 : std::clamp<int64_t>(steps / 200, 1, 1000);
}

// Reading the loss from a GPU forces a synchronisation, so there it is checked for NaN less often.
int StepsBetweenChecks(const RunSettings& settings) {
  constexpr int kGpuBatches = 64;
  return settings.run.use_gpu ? std::max(1, kGpuBatches / BatchesPerStep(*settings.config)) : 1;
}

}  // namespace

TrainingRun::TrainingRun(RunSettings settings, bool needs_data)
    : parts_(SetUpRun(std::move(settings), needs_data)),
      batches_(BatchesPerStep(*settings_.config), StepsBetweenChecks(settings_)) {
  if (settings_.ranks.count() > 1)
    shards_ = Deal::Shards(settings_.ranks.rank(), settings_.ranks.count());
  if (!parts_->checkpoint.empty() && settings_.on_resume)
    settings_.on_resume(Progress(), parts_->checkpoint);
}

bool TrainingRun::is_over() const {
  const bool has_end = train_ != nullptr || settings_.steps_in_pass > 0;
  return stop_.is_set() || parts_->evaluator->stopper().has_stopped() ||
         (has_end && !state_.position.in_pass && state_.position.pass >= settings_.passes());
}

bool TrainingRun::Step() {
  parts_->data.RequireTrain();
  Require(train_ != nullptr,
          "steps_in_pass is set, so the caller supplies the batches; pass one to Step");
  while (!stop_.Poll() && !is_over() && !has_next_batches_) {
    if (!state_.position.in_pass) BeginPass();
    SeekInPass();
    if (!stop_.is_set()) ReadAheadOrEndPass();
  }
  if (is_over()) return false;
  TakeStep();
  ReadAheadOrEndPass();
  AfterStep();
  return true;
}

double TrainingRun::Step(const Inputs& samples) {
  if (train_ != nullptr) {
    Fail(
        "this run takes its batches from {}; to give your own, set steps_in_pass, or leave out "
        "the training data",
        train_->name());
  }
  const auto end_pass_if_due = [this] {
    const RunPosition& position = state_.position;
    if (position.in_pass && settings_.steps_in_pass > 0 &&
        position.steps_in_pass >= settings_.steps_in_pass) {
      EndPass();
    }
  };
  end_pass_if_due();  // The run may have been interrupted during the last epoch's evaluation.
  Require(!is_over(), "the run is over after {} steps, so Step cannot be called again",
          state_.position.step);
  if (!batcher_)
    batcher_.emplace(parts_->learner->model->graph, parts_->evaluator->plan(), /*finite_only=*/true,
                     settings_.run.on_notice);
  batcher_->Fill(samples, host_batch_);
  Require(host_batch_.samples > 0, "a step needs samples, got none");
  batches_.Divide(state_.position.step, parts_->learner->model->graph, host_batch_);
  if (!state_.position.in_pass) BeginPass();
  const std::vector<double> before = step_runner_.loss_meter().Totals();
  TakeStep();
  const double loss = step_runner_.loss_meter().MeanSince(before);
  CheckLoss();
  end_pass_if_due();
  AfterStep();
  stop_.Poll();
  return loss;
}

void TrainingRun::BeginPass() {
  RunPosition& position = state_.position;
  ++position.pass;
  position.in_pass = true;
  position.steps_in_pass = position.samples_in_pass = 0;
  step_runner_.ResetMeanLoss();
  state_.recorded_totals = step_runner_.loss_meter().Totals();
}

// Starts the epoch's data, and skips the samples that were trained on before a resume. This relies
// only on a source giving the same order for the same shuffle key.
void TrainingRun::SeekInPass() {
  const RunPosition& position = state_.position;
  const uint64_t order = RandomKey(settings_.run.seed, fmt::format("pass {}", position.pass));
  train_->StartPass(settings_.config->proto().shuffle() ? std::optional(order) : std::nullopt);
  int64_t skipped = 0;
  for (Batch batch; skipped < position.samples_in_pass;) {
    const int64_t taken = train_->NextDealt(batch_size_, Deal::None(), batch);
    if (taken == 0) break;
    skipped += taken;
    if (stop_.Poll()) return;
  }
  Require(skipped == position.samples_in_pass,
          "{}: cannot resume: the data has changed, and no batch ends after {} samples",
          train_->name(), position.samples_in_pass);
}

// Reading one step ahead detects the end of an epoch right after its last step, so that step's
// checkpoint includes the epoch's evaluation.
void TrainingRun::ReadAheadOrEndPass() {
  has_next_batches_ = batches_.Read(state_.position.step, *train_, batch_size_, shards_);
  if (!has_next_batches_) EndPass();
}

void TrainingRun::TakeStep() {
  Require(failure_.empty(), "{}", failure_);
  RunPosition& position = state_.position;
  if (position.step == start_.step) clock_ = since_progress_ = since_checkpoint_ = Stopwatch();
  const std::span<const Batch> batches = batches_.Of(position.step);
  const double learning_rate = parts_->schedule->RateAt(position.step);
  try {
    step_runner_.Step(batches, learning_rate);
  } catch (const Error& error) {
    Fail("step {}{}: {}", position.step + 1,
         train_ != nullptr ? ", on a batch of " + train_->name() : "", error.what());
  }
  has_next_batches_ = false;
  parts_->checkpoint.clear();
  position.learning_rate = learning_rate;
  ++position.step;
  ++position.steps_in_pass;
  parts_->learner->average.Update(position.step);
  for (const Batch& batch : batches) {
    position.samples += batch.samples + batch.place.others;
    position.samples_in_pass += batch.samples + batch.place.others;
  }
  if (position.step % batches_.steps_kept() == 0) CheckLoss();
  if (position.step % StepsBetweenRecords(parts_->steps) == 0) RecordInterval();
}

void TrainingRun::AfterStep() {
  const int64_t step = state_.position.step;
  const CheckpointConfig& every = settings_.config->proto().checkpoint();
  if (settings_.writes_checkpoints() &&
      ((every.every_steps() > 0 && step % every.every_steps() == 0) ||
       (every.every_minutes() > 0 &&
        settings_.ranks.Any(since_checkpoint_.seconds() >= 60 * every.every_minutes())))) {
    SaveCheckpoint();
  }
  if (settings_.on_progress && step % batches_.steps_kept() == 0 &&
      since_progress_.seconds() >= kSecondsBetweenReports) {
    since_progress_ = Stopwatch();
    settings_.on_progress(Progress());
  }
}

void TrainingRun::EndPass() {
  RecordInterval();
  std::optional<Evaluation> evaluation;
  if (parts_->evaluator->has_held_out()) {
    evaluation = parts_->evaluator->EvaluatePass(state_.position.pass);
    if (!evaluation) return;  // The epoch stays unfinished, and a resumed run evaluates it again.
  }
  RunPosition& position = state_.position;
  position.in_pass = false;
  parts_->checkpoint.clear();
  Record({position.step, position.pass, position.learning_rate, step_runner_.MeanLoss(),
          /*ends_pass=*/true, evaluation});
  if (settings_.on_pass) settings_.on_pass(Progress(), evaluation);
}

void TrainingRun::RecordInterval() {
  CheckLoss();
  const RunPosition& position = state_.position;
  if (position.step == (state_.history.empty() ? 0 : state_.history.back().step)) return;
  const double loss = step_runner_.loss_meter().MeanSince(state_.recorded_totals);
  state_.recorded_totals = step_runner_.loss_meter().Totals();
  Record({position.step, position.pass, position.learning_rate, loss});
}

void TrainingRun::Record(const RunRecord& record) {
  state_.history.push_back(record);
  parts_->save_dir.Log(state_.history);
}

void TrainingRun::CheckLoss() {
  const std::optional<int64_t> number = step_runner_.FirstNonFiniteBatch();
  if (!number) return;
  if (failure_.empty()) {
    const int batches_per_step = settings_.config->proto().batches_per_step();
    const int64_t step = *number / batches_per_step;
    failure_ = fmt::format(
        "step {}: the loss is not finite; the first NaN or infinity is in {}. Try a lower "
        "learning_rate, or clip_norm",
        step + 1,
        step_runner_.FindNonFinite(batches_.Of(step)[*number % batches_per_step], *number));
    parts_->save_dir.DrawCurve(state_.history);
  }
  Fail("{}", failure_);
}

TrainProgress TrainingRun::Progress() const {
  const RunPosition& position = state_.position;
  TrainProgress progress{position.pass,         settings_.passes(), position.step,
                         parts_->steps,         position.samples,   step_runner_.MeanLoss(),
                         position.learning_rate};
  if (position.step == start_.step) return progress;
  progress.seconds = clock_.seconds();
  progress.samples_per_second =
      static_cast<double>(position.samples - start_.samples) / progress.seconds;
  progress.seconds_left = progress.seconds *
                          static_cast<double>(std::max<int64_t>(parts_->steps - position.step, 0)) /
                          static_cast<double>(position.step - start_.step);
  return progress;
}

std::filesystem::path TrainingRun::SaveCheckpoint() {
  Require(settings_.has_save_dir(), "a checkpoint needs a save_dir");
  if (!parts_->checkpoint.empty()) return parts_->checkpoint;
  CheckLoss();
  state_.loss_totals = step_runner_.loss_meter().Totals();
  state_.recorded_totals.resize(state_.loss_totals.size());
  parts_->checkpoint = parts_->save_dir.SaveCheckpoint(parts_->learner->model->network(),
                                                       parts_->StateBesidesWeights(), state_);
  since_checkpoint_ = Stopwatch();
  return parts_->checkpoint;
}

TrainedModel TrainingRun::Finish() {
  CheckLoss();
  const RunPosition& position = state_.position;
  if (position.in_pass && train_ == nullptr && settings_.steps_in_pass == 0 && !stop_.is_set())
    EndPass();
  // The final checkpoint has the last weights and not the best, so that training can continue from
  // it.
  if (settings_.writes_checkpoints()) SaveCheckpoint();
  parts_->save_dir.DrawCurve(state_.history);

  TrainedModel result{{{}, position.pass, position.step, stop_.is_set(), parts_->checkpoint},
                      parts_->learner->model};
  if (result.stopped) return result;
  ChooseAndJudge(result);
  result.stopped = stop_.is_set();
  if (result.stopped) return result;
  result.model->backend->Wait();  // The caller will read the weights through other back ends.
  parts_->save_dir.SaveModel(result.model->network());
  return result;
}

void TrainingRun::ChooseAndJudge(TrainedModel& result) {
  RunEvaluator& evaluator = *parts_->evaluator;
  const RunPosition& position = state_.position;
  HeldOutScores& held_out = result.held_out;
  if (parts_->needs_stand_in_folds()) {
    RunSettings of_folds = settings_;
    of_folds.should_stop = [this] { return stop_.Poll(); };
    held_out = RunStandInFolds(std::move(of_folds), train_->samples());
    if (stop_.is_set()) return;
  }
  const bool calibrates = state_.calibrates_probabilities && position.step > 0 &&
                          settings_.config->proto().calibrate() != TrainerConfig::NEVER;
  const bool is_as_evaluated =
      evaluator.ChooseFinalModel(train_, calibrates, held_out.findings, result.pass) &&
      !position.in_pass && position.step > start_.step;

  // The training loss of the last epoch is all that the caller's batches give. It is also all that
  // a fine-tune gives whose rows are too few, since its score on them would say nothing.
  result.evaluation = {position.samples_in_pass, step_runner_.MeanLoss(), {}, "train"};
  if (evaluator.can_judge()) {
    const auto assessment =
        evaluator.Assess(is_as_evaluated ? state_.history.back().evaluation : std::nullopt);
    held_out = {assessment.value_or(Assessment()), state_.start, std::move(held_out.findings)};
  }
  if (evaluator.can_judge() || held_out.folds > 0) {
    result.evaluation = held_out.assessment.evaluation;
  } else if (train_ != nullptr && (!parts_->is_fine_tuning || parts_->data.held_out_share() == 0 ||
                                   position.step == 0)) {
    result.evaluation = evaluator.Evaluate(*train_).value_or(result.evaluation);
  }
}

}  // namespace paddle_lite
