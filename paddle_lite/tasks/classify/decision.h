// Which class is the answer: the likeliest, or the one that a decision threshold chooses.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>

#include "paddle_lite/network/graph.h"
#include "paddle_lite/tasks/report/report.h"

namespace paddle_lite {

inline double Logistic(double logit) { return 1 / (1 + std::exp(-logit)); }

// Whether it is a data layer with one class for each sample.
inline bool HasOneClass(const Node& target) {
  return target.is_data() && !target.type().sequence && target.type().width() == 1;
}

inline double LogSumExp(std::span<const float> logits, double scale = 1) {
  const float largest = std::ranges::max(logits);
  double total = 0;
  for (const float logit : logits) total += std::exp(scale * (logit - largest));
  return scale * largest + std::log(total);
}

// The data layer that a decision threshold can apply to: the first loss's label, if that has two
// classes. Otherwise null.
inline const Node* FindDecidedLabel(const Graph& graph) {
  if (graph.losses().empty()) return nullptr;
  const Node& loss = graph.node(graph.losses()[0]);
  const Node& target = graph.node(loss.target());
  const ArgumentType& type = target.type();
  const bool fits = loss.spec.loss == LossKind::kClasses && target.is_data() &&
                    target.config->data().has_label() && type.ids && type.ids->count == 2;
  return fits ? &target : nullptr;
}

// The graph's decision threshold, if it applies to this target.
inline std::optional<double> DecisionThresholdOf(const Graph& graph, const Node& target) {
  return &target == FindDecidedLabel(graph) ? graph.decision_threshold() : std::nullopt;
}

// The softmax of two logits, at the second.
inline double ProbabilityOfSecond(std::span<const float> logits) {
  return Logistic(logits[1] - logits[0]);
}

// The index of the class that is the answer.
inline int64_t ChooseClass(std::span<const float> logits, std::optional<double> threshold) {
  if (threshold) return ProbabilityOfSecond(logits) > *threshold ? 1 : 0;
  return std::ranges::max_element(logits) - logits.begin();
}

inline void ReportDecisionThreshold(std::optional<double> threshold, Report& report) {
  if (threshold)
    report.Add("threshold", *threshold, fmt::format("decision threshold {:.4f}\n", *threshold));
}

}  // namespace paddle_lite
