#include "paddle_lite/training/early_stopper.h"

#include <algorithm>
#include <cmath>

#include "base/suggestion.h"

namespace paddle_lite {
namespace {

// The metric, negated where necessary so that higher is always better. NaN is the worst score.
double ScoreOf(const Evaluation& evaluation, const std::string& measure) {
  double score = -evaluation.loss;
  for (const auto& [name, value] : evaluation.metrics) {
    if (name == measure)
      score = name.ends_with("rmse") || name.ends_with("mae") || name.ends_with("perplexity")
                  ? -value
                  : value;
  }
  return std::isnan(score) ? -INFINITY : score;
}

}  // namespace

EarlyStopper::EarlyStopper(const Network& network, const std::vector<std::string>& metric_names)
    : network_(network),
      config_(network.graph.config().proto().early_stopping()),
      enabled_(network.graph.config().proto().has_early_stopping()),
      min_passes_(config_.min_passes()) {
  if (!enabled_) return;
  if (std::ranges::count(metric_names, config_.metric()) == 0) {
    network.graph.config().FailAt(
        "early_stopping.metric",
        fmt::format("this network has no metric \"{}\"{}", config_.metric(),
                    Suggest(config_.metric(), metric_names)));
  }
  for (size_t i = 0; i < network.graph.parameters().size(); ++i) {
    const GraphParameter& parameter = network.graph.parameters()[i];
    if (parameter.trainable || parameter.declared->statistic)
      best_weights_[i] = network.weights.NewLike(network.graph, i, network.backend);
  }
}

void EarlyStopper::RequireBothClasses(const Evaluation& evaluation,
                                      const std::string& data_name) const {
  if (!enabled_ || !LacksAClass(evaluation, config_.metric())) return;
  const ConfigFile& file = network_.graph.config();
  file.FailAt("early_stopping.metric",
              fmt::format("early_stopping cannot use {}: it needs both classes, and the data that "
                          "it measures on (from {}) has only one class; give it samples of both, "
                          "raise validation_share, or use the metric \"loss\"",
                          config_.metric(), data_name));
}

void EarlyStopper::Observe(int pass, const Evaluation& evaluation) {
  if (!Replay(pass, evaluation)) return;
  for (const auto& [i, best] : best_weights_)
    network_.backend.Run(op::Copy{network_.weights[i], best.matrix});
}

bool EarlyStopper::Replay(int pass, const Evaluation& evaluation) {
  if (!enabled_) return false;
  const double score = ScoreOf(evaluation, config_.metric());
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
