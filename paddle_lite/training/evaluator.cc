#include "paddle_lite/training/evaluator.h"

#include "paddle_lite/training/metrics.h"

namespace paddle_lite {
namespace {

Task EvaluationTask(const Graph& graph) {
  Task task{graph.losses()};
  for (const int loss : graph.losses()) {
    for (const int input : graph.node(loss).inputs) task.targets.push_back(input);
  }
  return task;
}

}  // namespace

Evaluator::Evaluator(const Network& network)
    : network_(network), tally_(network), executor_(network, EvaluationTask(network.graph)) {}

Evaluation Evaluator::Run(BatchSource& source, int batch_size) {
  const Graph& graph = network_.graph;
  std::vector<std::unique_ptr<Metrics>> metrics;
  for (const int loss : graph.losses()) metrics.push_back(MetricsFor(network_, loss));

  tally_.Reset();
  Evaluation evaluation;
  evaluation.samples = ForEachBatch(source, batch_size, [&](const Batch& batch, int64_t step) {
    executor_.Feed(batch, step);
    executor_.Forward();
    tally_.Add(executor_);
    for (const auto& each : metrics) each->Add(executor_, batch);
  });
  evaluation.loss = tally_.Mean();
  for (size_t i = 0; i < metrics.size(); ++i) {
    // The first loss's metrics have plain names, and the others' begin with their layer's.
    const std::string prefix = i == 0 ? "" : graph.node(graph.losses()[i]).name() + "/";
    for (const auto& [name, value] : metrics[i]->Results())
      evaluation.metrics.emplace_back(prefix + name, value);
  }
  return evaluation;
}

}  // namespace paddle_lite
