#include "paddle_lite/runtime/training_run.h"

namespace paddle_lite {
namespace {

std::unique_ptr<TrainingRun> RunFromModel(const Model& model, const TrainOptions& options,
                                          const RunOptions& run, bool needs_data) {
  Require(options.init_model.empty(), "expected either a model or an init_model, got both");
  const Session session(model, /*threads=*/1);
  const Network network = session.network();
  // Where the model's own data lay is no part of it, whether or not it has been through a file.
  const auto config = std::make_shared<ConfigFile>(StoredConfig(network.graph.config().proto()),
                                                   "the model's config");
  return std::make_unique<TrainingRun>(
      *config, options, run, ModelFile::Of(network.graph, network.weights, network.backend),
      needs_data);
}

TrainResult TrainToTheEnd(TrainingRun& run) {
  while (run.Step()) {
  }
  return run.Finish();
}

}  // namespace

Trainer::Trainer(const Config& config, const TrainOptions& options, const RunOptions& run)
    : run_(std::make_unique<TrainingRun>(config.file(), options, run, std::nullopt,
                                         /*needs_data=*/false)) {}

Trainer::Trainer(const Model& model, const TrainOptions& options, const RunOptions& run)
    : run_(RunFromModel(model, options, run, /*needs_data=*/false)) {}

Trainer::Trainer(Trainer&&) noexcept = default;
Trainer& Trainer::operator=(Trainer&&) noexcept = default;
Trainer::~Trainer() = default;

TrainingRun& Trainer::run() const {
  Require(run_ != nullptr, "this Trainer has finished its run; make another to train on");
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
  TrainingRun training(config.file(), options, run, std::nullopt, /*needs_data=*/true);
  return TrainToTheEnd(training);
}

TrainResult Train(const Model& model, const TrainOptions& options, const RunOptions& run) {
  return TrainToTheEnd(*RunFromModel(model, options, run, /*needs_data=*/true));
}

}  // namespace paddle_lite
