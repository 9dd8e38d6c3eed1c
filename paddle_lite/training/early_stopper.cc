#include "paddle_lite/training/early_stopper.h"

#include <algorithm>
#include <cmath>

#include "base/suggestion.h"

namespace paddle_lite {
namespace {

double ValueOfMetric(const Evaluation& evaluation, const std::string& metric) {
  const auto found =
      std::ranges::find(evaluation.metrics, metric, &MetricValues::value_type::first);
  return found == evaluation.metrics.end() ? evaluation.loss : found->second;
}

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

}  // namespace paddle_lite
