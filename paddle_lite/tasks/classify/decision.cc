#include "paddle_lite/tasks/classify/decision.h"
#include <algorithm>

namespace paddle_lite {

const Node* FindDecidedLabel(const Graph& graph) {
  if (graph.losses().empty()) return nullptr;
  const Node& loss = graph.node(graph.losses()[0]);
  const Node& target = graph.node(loss.target());
  const ArgumentType& type = target.type();
  const bool fits = loss.spec.loss == LossKind::kClasses && target.is_data() &&
                    target.config->data().has_label() && type.ids && type.ids->count == 2;
  return fits ? &target : nullptr;
}

std::optional<double> DecisionThresholdOf(const Graph& graph, const Node& target) {
  return &target == FindDecidedLabel(graph) ? graph.decision_threshold() : std::nullopt;
}

double ProbabilityOfSecond(std::span<const float> logits) {
  return Logistic(logits[1] - logits[0]);
}

int64_t ChooseClass(std::span<const float> logits, std::optional<double> threshold) {
  if (threshold) return ProbabilityOfSecond(logits) > *threshold ? 1 : 0;
  return std::ranges::max_element(logits) - logits.begin();
}

}  // namespace paddle_lite
