#include "paddle_lite/training/run_evaluator.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/suggestion.h"
#include "paddle_lite/model/derived_model.h"
#include "paddle_lite/tasks/task.h"

namespace paddle_lite {
namespace {

double ValueOfMetric(const Evaluation& evaluation, const std::string& metric) {
  const auto found =
      std::ranges::find(evaluation.metrics, metric, &MetricValues::value_type::first);
  return found == evaluation.metrics.end() ? evaluation.loss : found->second;
}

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

// The first samples of a shuffled epoch.
class SampledSource : public BatchSource {
 public:
  SampledSource(BatchSource& source, int64_t count) : source_(source), count_(count) {}

  int64_t samples() const override { return std::min(count_, source_.samples()); }
  const std::string& name() const override { return source_.name(); }
  void StartPass(std::optional<uint64_t> /*shuffle_key*/) override {
    left_ = count_;
    source_.StartPass(0);
  }
  bool Next(int batch_size, Batch& batch) override {
    if (left_ == 0 || !source_.Next(static_cast<int>(std::min<int64_t>(batch_size, left_)), batch))
      return false;
    left_ -= batch.samples;
    return true;
  }

 private:
  BatchSource& source_;
  int64_t count_;
  int64_t left_ = 0;
};

}  // namespace

EarlyStopper::EarlyStopper(const Network& network, const MetricTraitsByName& metrics)
    : network_(network),
      config_(network.graph.config().proto().early_stopping()),
      enabled_(network.graph.config().proto().has_early_stopping()),
      min_passes_(config_.min_passes()) {
  if (!enabled_) return;
  if (!metrics.contains(config_.metric())) {
    std::vector<std::string> names;
    names.reserve(metrics.size());
    for (const auto& [name, traits] : metrics) names.push_back(name);
    network.graph.config().FailAt("early_stopping.metric",
                                  fmt::format("this network has no metric \"{}\"{}",
                                              config_.metric(), Suggest(config_.metric(), names)));
  }
  metric_ = metrics.at(config_.metric());
  for (size_t i = 0; i < network.graph.parameters().size(); ++i) {
    const GraphParameter& parameter = network.graph.parameters()[i];
    if (parameter.trainable || parameter.declared->statistic)
      best_weights_[i] = network.weights.NewLike(network.graph, i, network.backend);
  }
}

void EarlyStopper::RequireDefinedMetric(const Evaluation& evaluation,
                                        const std::string& data_name) const {
  // A score of NaN also leaves a metric undefined, but that makes the loss NaN too.
  if (!needs_certain_data() || std::isnan(evaluation.loss) ||
      !std::isnan(ValueOfMetric(evaluation, config_.metric())))
    return;
  network_.graph.config().FailAt(
      "early_stopping.metric",
      fmt::format(
          "early_stopping cannot use {}: it needs {}, and the data that it measures on (from {}) "
          "has {}; give it {}, raise validation_share, or use the metric \"loss\"",
          config_.metric(), metric_.need->wanted, data_name, metric_.need->found,
          metric_.need->remedy));
}

void EarlyStopper::Observe(int pass, const Evaluation& evaluation) {
  if (!Replay(pass, evaluation)) return;
  for (const auto& [i, best] : best_weights_)
    network_.backend.Run(op::Copy{network_.weights[i], best.matrix});
}

bool EarlyStopper::Replay(int pass, const Evaluation& evaluation) {
  if (!enabled_) return false;
  const double value = ValueOfMetric(evaluation, config_.metric());
  // A higher score is always better, and NaN is the worst.
  const double score = std::isnan(value) ? -INFINITY : (metric_.is_lower_better ? -value : value);
  if (best_pass_ == 0 || pass <= min_passes_ || score > best_score_) {
    best_pass_ = pass;
    best_score_ = score;
  }
  has_stopped_ = pass - best_pass_ >= config_.patience();
  return best_pass_ == pass;
}

NamedMatrices EarlyStopper::NamedWeights() const {
  NamedMatrices matrices;
  for (const auto& [i, best] : best_weights_)
    matrices["best/" + network_.graph.parameters()[i].name] = {best.matrix,
                                                               network_.weights.SliceOf(i)};
  return matrices;
}

int EarlyStopper::RestoreBest(int last_pass) {
  if (best_pass_ == 0) return last_pass;
  for (const auto& [i, best] : best_weights_)
    network_.backend.Run(op::Copy{best.matrix, network_.weights[i]});
  return best_pass_;
}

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

BatchSource* RunEvaluator::held_out() const {
  if (settings_.stands_in) return nullptr;
  return validation_ && (!test_ || stopper_.is_enabled()) ? validation_.get() : test_.get();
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

// Writing is slow, so a run's verdict takes only a sample of many rows. `test` takes them all.
WritingOptions RunEvaluator::Writing(const std::string& whose) const {
  static constexpr int64_t kMaxWrittenRows = 256;
  if (learner_.tables) return {};
  const auto get_model = [this, whose] {
    const Notice notice = NoticeOf(settings_.run);
    const int64_t rows = judging_source()->samples();
    notice(fmt::format("{} is writing its answers for {} rows", whose,
                       rows > kMaxWrittenRows ? fmt::format("{} of the {}", kMaxWrittenRows, rows)
                                              : std::to_string(rows)));
    // This view packs the weights for itself, since they may change afterwards.
    const ModelState& model = *learner_.model;
    model.backend->Wait();
    const std::shared_ptr<ModelState> view = DeriveModel(model, model.graph.config().proto());
    view->options.on_notice = [=](const std::string& text) { notice(whose + ": " + text); };
    return view;
  };
  WritingOptions writing{.get_model = get_model, .max_rows = kMaxWrittenRows};
  // Ranks would have to ask at the same points.
  if (settings_.ranks.count() == 1) writing.should_stop = [this] { return stop_.Poll(); };
  return writing;
}

std::optional<StartingScores> RunEvaluator::AssessStart() {
  if (!can_judge()) return std::nullopt;
  const std::optional<Evaluation> evaluation = Evaluate(*judging_source());
  if (!evaluation) return std::nullopt;
  Assessment start = evaluator_.Assess(*evaluation, Writing("the starting model"));
  if (!start.judgement || stop_.is_set()) return std::nullopt;
  return StartingScores{std::move(start.evaluation), std::move(start.judgement->model)};
}

bool RunEvaluator::ChooseFinalModel(BatchSource* train, bool calibrates_probabilities,
                                    HeldOutFindings& findings, int& pass) {
  ModelState& model = *learner_.model;
  learner_.average.CopyTo(model.weights);
  const int last_pass = std::exchange(pass, stopper_.RestoreBest(pass));
  bool is_as_evaluated = pass == last_pass && held_out() == judging_source();

  const auto run_on = [&](BatchSource& source, const BatchObserver& observer) {
    is_as_evaluated = false;
    evaluator_.Run(source, settings_.batch_size(), observer);
  };
  Calibration calibration{.model = model,
                          .ranks = settings_.ranks,
                          .training_samples = train == nullptr ? 0 : train->samples(),
                          .run_on_validation = nullptr,
                          .run_on_training =
                              [&](int64_t count, const BatchObserver& observer) {
                                SampledSource sampled(*train, count);
                                run_on(sampled, observer);
                              },
                          .findings = findings,
                          .calibrates_probabilities = calibrates_probabilities,
                          .soft_targets = learner_.soft_targets.get()};
  if (BatchSource* source = (settings_.stands_in ? test_ : validation_).get())
    calibration.run_on_validation = [&, source](const BatchObserver& observer) {
      run_on(*source, observer);
    };
  for (const Task* task : AllTasks()) {
    if (task->Calibrate(calibration)) is_as_evaluated = false;
  }
  return is_as_evaluated;
}

std::optional<Assessment> RunEvaluator::Assess(const std::optional<Evaluation>& latest) {
  const std::optional<Evaluation> evaluation = latest ? latest : Evaluate(*judging_source());
  if (!evaluation) return std::nullopt;
  return evaluator_.Assess(*evaluation, Writing("the trained model"));
}

}  // namespace paddle_lite
