// Whole runs, and those that are repeated without some rows to be scored on them.

#include "paddle_lite/training/training_run.h"

namespace paddle_lite {
namespace {

constexpr int kFolds = 5;

TrainedModel TrainOnce(RunSettings settings) {
  TrainingRun run(std::move(settings), /*needs_data=*/true);
  while (run.Step()) {
  }
  return run.Finish();
}

// A trial is one fold of a cross-validation. It is trained just as the model was, so its score says
// what the model will get on such rows, and the model itself loses none of them.
void RunTrials(const RunSettings& settings, TrainedModel& result) {
  const Notice notice = NoticeOf(settings.run);
  const TrialsConfig& trials = settings.config->proto().trials();
  if (!trials.has_time() && trials.unseen().empty()) return;
  if (!settings.request.init_model().empty() || settings.start_from) {
    notice(
        "the trials are left out, since the initial model may have learned the rows that they hold "
        "out; for a score on new rows, give test data");
    return;
  }
  const auto run_trial = [&](const Fold& fold, const std::string& rows) {
    notice(fmt::format("training once more without {}, to score on them", rows));
    TrainedModel trial = TrainOnFold(settings, fold);
    result.stopped = trial.stopped;
    trial.evaluation.data = trial.held_out.assessment.evaluation.data = "validation";
    return trial;
  };
  const ValidationSplitConfig& split = settings.config->proto().validation_split();
  if (trials.has_time() && result.evaluation.data != "test" && !split.has_time() &&
      !split.has_group()) {
    const TrainedModel trial =
        run_trial({.index = kFolds - 1, .count = kFolds, .time = trials.time()},
                  fmt::format("the latest rows by \"{}\"", trials.time()));
    result.evaluation = trial.evaluation;
    result.held_out = {};
    result.held_out.Pool(trial.held_out);
    result.later_rows_by = trials.time();
  }
  for (const std::string& column : trials.unseen()) {
    if (result.stopped || column == split.group()) continue;
    result.unseen.emplace_back(column, run_trial({.count = kFolds, .group = column},
                                                 fmt::format("some groups of \"{}\"", column))
                                           .evaluation);
  }
}

}  // namespace

TrainedModel TrainOnFold(RunSettings settings, const Fold& fold) {
  settings.fold = fold;
  settings.request.clear_save_dir();
  settings.request.clear_resume();
  settings.run.on_notice = nullptr;
  settings.on_progress = nullptr;
  settings.on_pass = nullptr;
  return TrainOnce(std::move(settings));
}

HeldOutScores RunStandInFolds(RunSettings settings, int64_t samples) {
  const int64_t wanted = settings.config->proto().min_validation_rows();
  const auto count =
      static_cast<int>(std::min<int64_t>(DivideRoundingUp(wanted * kFolds, samples), kFolds));
  const Notice notice = NoticeOf(settings.run);
  notice(fmt::format("training {} without a fifth of the rows, to calibrate the model on them",
                     count == 1 ? "once more" : fmt::format("{} more times, each", count)));
  settings.stands_in = true;
  settings.divide_tables = false;
  settings.on_init_model = nullptr;
  HeldOutScores pooled;
  try {
    // Where folds go by time, the last ones have the most rows before them.
    for (int index = kFolds - 1; index >= kFolds - count; --index) {
      const TrainedModel fold = TrainOnFold(settings, {index, kFolds});
      if (fold.stopped) return {};
      pooled.Pool(fold.held_out);
    }
  } catch (const Error& error) {
    notice(fmt::format("the model is not calibrated, since that has failed: {}", error.what()));
    return {};
  }
  pooled.assessment.evaluation.data = "validation";
  return pooled;
}

TrainedModel TrainWithTrials(const RunSettings& settings) {
  TrainedModel result = TrainOnce(settings);
  if (!result.stopped && settings.fold.count == 0) RunTrials(settings, result);
  return result;
}

}  // namespace paddle_lite
