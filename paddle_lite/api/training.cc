#include "paddle_lite/api/training.h"
#include "paddle_lite/requests/option.h"
#include "paddle_lite/training/settings.h"
#include "paddle_lite/training/training_run.h"

namespace paddle_lite {
namespace {

RunSettings SettingsOf(const ConfigFile& config, const TrainOptions& options,
                       const RunOptions& run) {
  schema::TrainRequest request;
  request.mutable_train_data()->set_files(options.train_data);
  request.mutable_test_data()->set_files(options.test_data);
  if (options.num_passes)
    RequestOption::Find(*request.GetDescriptor(), "num_passes")
        .value()
        .Set(*options.num_passes, request);
  request.set_batch_size(options.batch_size);
  request.set_init_model(options.init_model.string());
  request.set_save_dir(options.save_dir.string());
  request.set_resume(options.resume);
  request.set_overwrite(options.overwrite);
  return {WithGroup(config, options.group),
          run,
          request,
          options.train_samples,
          options.test_samples,
          options.start_from ? options.start_from->shared_state() : nullptr,
          options.steps_in_pass,
          options.on_init_model,
          options.on_resume,
          options.on_progress,
          options.on_pass,
          options.should_stop,
          Ranks(options.job),
          options.fold,
          options.divide_tables};
}

RunSettings SettingsOf(const Model& model, TrainOptions options, const RunOptions& run) {
  options.start_from = model;
  return SettingsOf(*ConfigToTrainAgain(model.state().graph.config()), options, run);
}

TrainResult ToTrainResult(TrainedModel trained) {
  Report report(trained.evaluation);
  if (!trained.stopped) ReportVerdict(trained, /*has_teacher=*/false, report);
  trained.verdict = report.verdict_text();
  return {trained, Model(trained.model)};
}

}  // namespace

Trainer::Trainer(const Config& config, const TrainOptions& options, const RunOptions& run)
    : run_(std::make_unique<TrainingRun>(SettingsOf(config.file(), options, run),
                                         /*needs_data=*/false)) {}

Trainer::Trainer(const Model& model, const TrainOptions& options, const RunOptions& run)
    : run_(std::make_unique<TrainingRun>(SettingsOf(model, options, run), /*needs_data=*/false)) {}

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
Model Trainer::Snapshot() const { return Model(run().Snapshot()); }
std::filesystem::path Trainer::SaveCheckpoint() { return run().SaveCheckpoint(); }

TrainResult Trainer::Finish() {
  TrainResult result = ToTrainResult(run().Finish());
  run_ = nullptr;
  return result;
}

TrainResult Train(const Config& config, const TrainOptions& options, const RunOptions& run) {
  return ToTrainResult(TrainWithTrials(SettingsOf(config.file(), options, run)));
}

TrainResult Train(const Model& model, const TrainOptions& options, const RunOptions& run) {
  return ToTrainResult(TrainWithTrials(SettingsOf(model, options, run)));
}

}  // namespace paddle_lite
