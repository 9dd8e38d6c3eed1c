#include "paddle_lite/config/overrides.h"
#include "paddle_lite/config/protobuf_text.h"
#include "paddle_lite/model/model_format.h"
#include "paddle_lite/training/training_run.h"

namespace paddle_lite {
namespace {

// The model's config without its data paths, so that a model that was just trained behaves like one
// that was saved and loaded.
std::shared_ptr<const ConfigFile> ConfigOf(const Model& model) {
  return std::make_shared<ConfigFile>(StoredConfig(model.state().graph.config().proto()),
                                      "the model's config");
}

TrainOptions StartingFrom(const Model& model, TrainOptions options) {
  options.start_from = model;
  return options;
}

std::shared_ptr<const ConfigFile> WithGroup(const ConfigFile& config, const std::string& group) {
  constexpr double kDefaultShare = 0.2;
  if (group.empty()) return config.shared_from_this();
  TrainerConfig changes;
  changes.mutable_validation_split()->set_group(group);
  if (!config.proto().has_validation_share()) changes.set_validation_share(kDefaultShare);
  Require(!config.proto().validation_split().has_time(),
          "the config's validation_split goes by time, so it cannot hold out groups of \"{}\" too",
          group);
  return WithOverrides(config.shared_from_this(), ToOneLinePrototxt(changes));
}

std::unique_ptr<TrainingRun> StartRun(const ConfigFile& config, const TrainOptions& options,
                                      const RunOptions& run, bool needs_data) {
  return std::make_unique<TrainingRun>(*WithGroup(config, options.group), options, run, needs_data);
}

TrainResult RunOnce(const ConfigFile& config, const TrainOptions& options, const RunOptions& run) {
  const std::unique_ptr<TrainingRun> training = StartRun(config, options, run, /*needs_data=*/true);
  while (training->Step()) {
  }
  return training->Finish();
}

// A trial is one fold of a cross-validation. It is trained just as the model was, so its score says
// what the model will get on such rows, and the model itself loses none of them.
void RunTrials(const ConfigFile& config, TrainOptions options, RunOptions run,
               TrainResult& result) {
  constexpr int kFolds = 5;
  const Notice notice = NoticeOf(run);
  const TrialsConfig& trials = config.proto().trials();
  if (!trials.has_time() && trials.unseen().empty()) return;
  if (!options.init_model.empty() || options.start_from) {
    notice(
        "the trials are left out, since the initial model may have learned the rows that they hold "
        "out; for a score on new rows, give test data");
    return;
  }
  run.on_notice = nullptr;
  options.save_dir.clear();
  options.resume = false;
  options.on_init_model = nullptr;
  options.on_progress = nullptr;
  options.on_pass = nullptr;
  const auto run_trial = [&](const Fold& fold, const std::string& rows) {
    notice(fmt::format("training once more without {}, to score on them", rows));
    options.fold = fold;
    TrainResult trial = RunOnce(config, options, run);
    result.stopped = trial.stopped;
    trial.evaluation.data = "validation";
    return std::move(trial.evaluation);
  };
  const ValidationSplitConfig split = WithGroup(config, options.group)->proto().validation_split();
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

TrainResult RunToEnd(const ConfigFile& config, const TrainOptions& options, const RunOptions& run) {
  TrainResult result = RunOnce(config, options, run);
  if (!result.stopped && options.fold.count == 0) RunTrials(config, options, run, result);
  return result;
}

}  // namespace

Trainer::Trainer(const Config& config, const TrainOptions& options, const RunOptions& run)
    : run_(StartRun(config.file(), options, run, /*needs_data=*/false)) {}

Trainer::Trainer(const Model& model, const TrainOptions& options, const RunOptions& run)
    : run_(StartRun(*ConfigOf(model), StartingFrom(model, options), run,
                    /*needs_data=*/false)) {}

Trainer::Trainer(Trainer&&) noexcept = default;
Trainer& Trainer::operator=(Trainer&&) noexcept = default;
Trainer::~Trainer() = default;

TrainingRun& Trainer::run() const {
  Require(run_ != nullptr,
          "this Trainer has finished its run, or has been moved from; make another to train on");
  return *run_;
}

bool Trainer::Step() { return run().Step(); }
double Trainer::Step(const Inputs& samples) { return run().Step(samples); }
bool Trainer::is_over() const { return run().is_over(); }
TrainProgress Trainer::progress() const { return run().Progress(); }
Model Trainer::Snapshot() const { return run().Snapshot(); }
std::filesystem::path Trainer::SaveCheckpoint() { return run().SaveCheckpoint(); }

TrainResult Trainer::Finish() {
  TrainResult result = run().Finish();
  run_ = nullptr;
  return result;
}

TrainResult Train(const Config& config, const TrainOptions& options, const RunOptions& run) {
  return RunToEnd(config.file(), options, run);
}

TrainResult Train(const Model& model, const TrainOptions& options, const RunOptions& run) {
  return RunToEnd(*ConfigOf(model), StartingFrom(model, options), run);
}

}  // namespace paddle_lite
