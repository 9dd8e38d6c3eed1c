// Which class is the answer: the likeliest, or the one that a decision threshold chooses.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <span>

#include "paddle_lite/network/graph.h"

namespace paddle_lite {

inline double Logistic(double logit) { return 1 / (1 + std::exp(-logit)); }

// The data layer that a decision threshold can apply to: the first loss's label, if that has two
// classes. Otherwise null.
const Node* FindDecidedLabel(const Graph& graph);
// The graph's decision threshold, if it applies to this target.
std::optional<double> DecisionThresholdOf(const Graph& graph, const Node& target);
// The softmax of two logits, at the second.
double ProbabilityOfSecond(std::span<const float> logits);
// The index of the class that is the answer.
int64_t ChooseClass(std::span<const float> logits, std::optional<double> threshold);

}  // namespace paddle_lite
