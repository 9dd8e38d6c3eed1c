#include "paddle_lite/inference/row_cost.h"

#include <algorithm>

#include "paddle_lite/network/workspace.h"

namespace paddle_lite {

int64_t JsonBytesOfStep(const OutputField& field, std::span<const std::string> labels) {
  constexpr int64_t kBytesOfNumber = 16;
  constexpr int64_t kBytesOfLabel = 96;  // Besides its name. A tagger's has a word and its place.
  if (labels.empty()) return (field.node->type().width() + 2) * kBytesOfNumber;
  const auto longest = std::ranges::max_element(labels, {}, &std::string::size);
  const int64_t rankings = field.node->type().width() / std::ssize(labels);
  return rankings * std::min(field.label_count, std::ssize(labels)) *
         (kBytesOfLabel + std::ssize(*longest));
}

int64_t ActivationBytes(const Plan& plan, int64_t steps) {
  constexpr int64_t kUsualSteps = 1024;
  return steps <= kUsualSteps ? 0 : ArenaBytesOfSample(plan, steps);
}

}  // namespace paddle_lite
