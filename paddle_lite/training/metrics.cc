#include "paddle_lite/training/metrics.h"

#include <algorithm>
#include <cmath>

namespace paddle_lite {
namespace {

class PairMetrics : public Metrics {
 public:
  PairMetrics(const Graph& graph, int loss) : graph_(graph), loss_(graph.node(loss)) {}

  void Add(const Executor& executor, const Batch& /*batch*/) override {
    executor.Fetch(loss_.inputs[0], outputs_);
    executor.Fetch(loss_.inputs[1], targets_);
    const std::vector<float>& outputs = outputs_.floats;
    if (loss_.spec.loss == LossKind::kClasses) {
      const IdRange classes = *graph_.node(loss_.inputs[1]).type().ids;
      for (size_t row = 0; row < targets_.ids.size(); ++row, ++count_) {
        const auto logits = std::span(outputs).subspan(row * classes.count, classes.count);
        const auto best = std::ranges::max_element(logits);
        sum_ += !std::isnan(*best) && best - logits.begin() == targets_.ids[row] - classes.first;
      }
      return;
    }
    for (size_t i = 0; i < outputs.size(); ++i, ++count_) {
      sum_ += targets_.floats[i] > 0.5 ? outputs[i] > 0 : outputs[i] <= 0;
    }
  }

  MetricValues Results() override {
    if (loss_.spec.loss == LossKind::kValues) return {};
    return {{"accuracy", sum_ / count_}};
  }

 private:
  const Graph& graph_;
  const Node& loss_;
  Column outputs_;
  Column targets_;
  double sum_ = 0;
  double count_ = 0;
};

}  // namespace

std::unique_ptr<Metrics> MetricsFor(const Network& network, int loss) {
  return std::make_unique<PairMetrics>(network.graph, loss);
}

}  // namespace paddle_lite
