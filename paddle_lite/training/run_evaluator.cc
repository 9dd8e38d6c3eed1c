#include "paddle_lite/training/run_evaluator.h"
#include <utility>
#include "paddle_lite/tasks/task.h"

namespace paddle_lite {
namespace {

// A source that ends early once the run is asked to stop, so that a long evaluation does not delay
// the checkpoint.
class StoppableSource : public BatchSource {
 public:
  StoppableSource(BatchSource& source, StopSignal& stop) : source_(source), stop_(stop) {}

  int64_t samples() const override { return source_.samples(); }
  const std::string& name() const override { return source_.name(); }
  void StartPass(std::optional<uint64_t> shuffle_key) override { source_.StartPass(shuffle_key); }
  bool Next(int batch_size, Batch& batch) override {
    return !stop_.Poll() && source_.Next(batch_size, batch);
  }
  int64_t NextDealt(int count, const Deal& deal, Batch& batch) override {
    return stop_.Poll() ? 0 : source_.NextDealt(count, deal, batch);
  }

 private:
  BatchSource& source_;
  StopSignal& stop_;
};

}  // namespace

RunEvaluator::RunEvaluator(const RunSettings& settings, Learner& learner, StopSignal& stop)
    : settings_(settings),
      learner_(learner),
      stop_(stop),
      evaluator_(learner.model->network(), &learner.frozen_features, settings.ranks,
                 learner.tables.get()),
      stopper_(learner.model->network(), evaluator_.Traits()) {}

void RunEvaluator::OpenHeldOut(const TrainingData& data, bool reads_train_data) {
  const Graph& graph = learner_.model->graph;
  if (reads_train_data && data.held_out_share() > 0) {
    if (data.has_validation()) validation_ = data.OpenTrain(graph, plan(), Part::kValidation);
    // The test data must not choose the model in the split's place.
    if (!validation_) stopper_.Disable();
  }
  if (data.has_test()) test_ = data.OpenTest(graph, plan());
}

void RunEvaluator::ChooseLeastPasses(int64_t steps_in_pass) {
  if (!stopper_.is_enabled() || settings_.config->proto().early_stopping().has_min_passes() ||
      !has_held_out() || steps_in_pass == 0)
    return;
  const Graph& graph = learner_.model->graph;
  stopper_.set_min_passes(TaskOfFirstLoss(graph).LeastPasses(
      graph, *held_out(), settings_.batch_size(), steps_in_pass));
}

// That depends only on the targets, so the untrained model can find it out.
void RunEvaluator::RequireMetricToStopOn() {
  if (!has_held_out() || settings_.passes() == 0 || !stopper_.needs_certain_data()) return;
  stopper_.RequireDefinedMetric(evaluator_.Run(*held_out(), settings_.batch_size()),
                                held_out()->name());
}

std::optional<Evaluation> RunEvaluator::Evaluate(BatchSource& source) {
  StoppableSource stoppable(source, stop_);
  Evaluation evaluation = evaluator_.Run(stoppable, settings_.batch_size());
  if (stop_.is_set()) return std::nullopt;
  // Ranks may round differently, but must all stop at the same epoch.
  settings_.ranks.BroadcastFromRank0(evaluation);
  if (&source != test_.get())
    evaluation.data = &source == validation_.get() ? "validation" : "train";
  for (const std::string& problem : evaluator_.DescribeUndefined(evaluation, source.name())) {
    if (noticed_.insert(problem).second) NoticeOf(settings_.run)(problem);
  }
  return evaluation;
}

std::optional<Evaluation> RunEvaluator::EvaluatePass(int pass) {
  std::optional<Evaluation> evaluation;
  learner_.average.WhileApplied([&] {
    evaluation = Evaluate(*held_out());
    if (!evaluation) return;
    stopper_.RequireDefinedMetric(*evaluation, held_out()->name());
    stopper_.Observe(pass, *evaluation);
  });
  return evaluation;
}

std::optional<Evaluation> RunEvaluator::Finish(BatchSource* train,
                                               const std::optional<Evaluation>& latest, int& pass) {
  ModelState& model = *learner_.model;
  learner_.average.CopyTo(model.weights);
  const int last_pass = std::exchange(pass, stopper_.RestoreBest(pass));
  bool has_changed = pass != last_pass;

  Calibration calibration{model, settings_.ranks, train == nullptr ? 0 : train->samples(), nullptr};
  if (validation_) {
    calibration.run_on_validation = [this](const BatchObserver& observer) {
      evaluator_.Run(*validation_, settings_.batch_size(), observer);
    };
  }
  for (const Task* task : AllTasks()) has_changed = task->Calibrate(calibration) || has_changed;

  BatchSource* source = test_ ? test_.get() : (validation_ ? validation_.get() : train);
  if (latest && !has_changed && source == held_out()) return latest;
  return source == nullptr ? std::nullopt : Evaluate(*source);
}

}  // namespace paddle_lite
