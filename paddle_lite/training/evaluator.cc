#include "paddle_lite/training/evaluator.h"

#include <optional>

#include "paddle_lite/batching/unknown_classes.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/training/undefined_metrics.h"

namespace paddle_lite {
namespace {

Task EvaluationTask(const Graph& graph, const FrozenFeatures* frozen_features) {
  Task task{graph.losses()};
  for (const int loss : graph.losses()) {
    for (const int input : graph.node(loss).inputs) task.targets.push_back(input);
  }
  return frozen_features == nullptr ? task : frozen_features->Shorten(task);
}

}  // namespace

Evaluator::Evaluator(const Network& network, FrozenFeatures* frozen_features)
    : network_(network),
      loss_meter_(network),
      frozen_features_(frozen_features),
      executor_(network, EvaluationTask(network.graph, frozen_features)) {}

Evaluator::AllMetrics Evaluator::NewMetrics() const {
  AllMetrics metrics;
  for (const int loss : network_.graph.losses()) metrics.push_back(MetricsFor(network_, loss));
  return metrics;
}

// The first loss's metrics have plain names, such as "auc". Those of other losses are prefixed with
// the loss layer's name, as in "clicks/auc".
MetricValues Evaluator::Results(const AllMetrics& metrics) const {
  MetricValues results;
  for (size_t i = 0; i < metrics.size(); ++i) {
    const std::string prefix =
        i == 0 ? "" : network_.graph.node(network_.graph.losses()[i]).name() + "/";
    for (const auto& [name, value] : metrics[i]->Results())
      results.emplace_back(prefix + name, value);
  }
  return results;
}

std::vector<std::string> Evaluator::MetricNames() const {
  std::vector<std::string> names = {"loss"};
  for (const auto& [name, value] : Results(NewMetrics())) names.push_back(name);
  return names;
}

void Evaluator::Forward(const Batch& batch, int64_t step) {
  executor_.Feed(batch, step);
  if (frozen_features_ != nullptr) frozen_features_->Supply(batch, executor_);
  executor_.Forward();
}

Evaluation Evaluator::Run(BatchSource& source, int batch_size) {
  const AllMetrics metrics = NewMetrics();
  loss_meter_.Reset();
  Evaluation evaluation;
  evaluation.samples = ForEachBatch(source, batch_size, [&](const Batch& batch, int64_t step) {
    const std::optional<KnownClasses> known = SeparateUnknownClasses(network_.graph, batch);
    Forward(known ? known->all_with_placeholders : batch, step);
    for (const auto& each : metrics) each->Add(executor_, batch);
    if (known) {  // A class that the model cannot predict has no loss.
      if (known->known_samples.samples == 0) return;
      Forward(known->known_samples, step);
    }
    loss_meter_.Add(executor_);
  });
  evaluation.loss = loss_meter_.Mean();
  evaluation.metrics = Results(metrics);
  return evaluation;
}

Evaluation Model::Test(const std::string& data, int batch_size) const {
  // Packed weights would round differently, and this has to repeat the result that training gave.
  const std::unique_ptr<Backend> backend = MakeBackend(state_->options);
  Evaluator evaluator({state_->graph, state_->weights, *backend, state_->options.seed});
  const ConfigFile& config = state_->graph.config();
  DataFiles files = state_->Files(data);
  if (data.empty())
    files.paths = SplitPaths(config.proto().test_data().path(), config.origin().parent_path());
  Require(!files.paths.empty(),
          "expected data to test on: give --test_data, or a --config that has `test_data {{ path: "
          "\"...\" }}`");
  const auto source = OpenData({.graph = state_->graph,
                                .plan = evaluator.plan(),
                                .files = files,
                                .once = true,
                                .is_test_data = true});
  Evaluation evaluation = evaluator.Run(*source, BatchSize(config, batch_size));
  for (const std::string& problem : DescribeUndefinedMetrics(evaluation, source->name()))
    files.notice(problem);
  return evaluation;
}

}  // namespace paddle_lite
