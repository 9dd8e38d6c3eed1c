// Whole runs, and those that are repeated without some rows to be scored on them.

#include "paddle_lite/training/training_run.h"

namespace paddle_lite {
namespace {

TrainedModel TrainOnce(RunSettings settings) {
  TrainingRun run(std::move(settings), /*needs_data=*/true);
  while (run.Step()) {
  }
  return run.Finish();
}

// A trial is one fold of a cross-validation. It is trained just as the model was, so its score says
// what the model will get on such rows, and the model itself loses none of them.
void RunTrials(const RunSettings& settings, TrainSummary& result) {
  constexpr int kFolds = 5;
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
    trial.evaluation.data = "validation";
    return std::move(trial.evaluation);
  };
  const ValidationSplitConfig& split = settings.config->proto().validation_split();
  if (trials.has_time() && result.evaluation.data != "test" && !split.has_time() &&
      !split.has_group()) {
    result.evaluation = run_trial({.index = kFolds - 1, .count = kFolds, .time = trials.time()},
                                  fmt::format("the latest rows by \"{}\"", trials.time()));
    result.later_rows_by = trials.time();
  }
  for (const std::string& column : trials.unseen()) {
    if (result.stopped || column == split.group()) continue;
    result.unseen.emplace_back(column, run_trial({.count = kFolds, .group = column},
                                                 fmt::format("some groups of \"{}\"", column)));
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

TrainedModel TrainWithTrials(const RunSettings& settings) {
  TrainedModel result = TrainOnce(settings);
  if (!result.stopped && settings.fold.count == 0) RunTrials(settings, result);
  return result;
}

}  // namespace paddle_lite
