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

TrainResult RunToEnd(const ConfigFile& config, const TrainOptions& options, const RunOptions& run) {
  TrainingRun training(config, options, run, /*needs_data=*/true);
  while (training.Step()) {
  }
  return training.Finish();
}

}  // namespace

Trainer::Trainer(const Config& config, const TrainOptions& options, const RunOptions& run)
    : run_(std::make_unique<TrainingRun>(config.file(), options, run, /*needs_data=*/false)) {}

Trainer::Trainer(const Model& model, const TrainOptions& options, const RunOptions& run)
    : run_(std::make_unique<TrainingRun>(*ConfigOf(model), StartingFrom(model, options), run,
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
