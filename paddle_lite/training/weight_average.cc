#include "paddle_lite/training/weight_average.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace paddle_lite {

WeightAverage::WeightAverage(const Network& network)
    : network_(network), config_(network.graph.config().proto().weight_average()) {
  if (!network.graph.config().proto().has_weight_average()) return;
  shares_ = network.backend.NewMatrix(1, 2);
  for (size_t i = 0; i < network.graph.parameters().size(); ++i) {
    const GraphParameter& parameter = network.graph.parameters()[i];
    if (!parameter.trainable) continue;
    copies_[i] = {network.weights.NewLike(network.graph, i, network.backend),
                  network.weights.NewLike(network.graph, i, network.backend)};
  }
}

void WeightAverage::Reset() {
  for (const auto& [i, copies] : copies_)
    network_.backend.Run(op::Copy{network_.weights[i], copies.average.matrix});
}

void WeightAverage::Update(int64_t steps) {
  if (copies_.empty() || steps % config_.every_steps() != 0) return;
  // Early on, the average spans about the last tenth of the steps, and so forgets the initial
  // weights.
  const auto count = static_cast<double>(steps);
  const double kept =
      std::pow(std::min(config_.decay(), count / (count + 10)), config_.every_steps());
  const std::array shares = {static_cast<float>(kept), static_cast<float>(1 - kept)};
  Backend& backend = network_.backend;
  backend.Upload(std::as_bytes(std::span(shares)), shares_.matrix);
  for (const auto& [i, copies] : copies_) {
    const Matrix& average = copies.average.matrix;
    backend.Run(op::Multiply{average, shares_.matrix.Columns(0, 1), average});
    backend.Run(op::Multiply{
        network_.weights[i], shares_.matrix.Columns(1, 1), {average, WriteMode::kAdd}});
  }
}

NamedMatrices WeightAverage::NamedWeights() const {
  NamedMatrices matrices;
  for (const auto& [i, copies] : copies_)
    matrices["average/" + network_.graph.parameters()[i].name] = {copies.average.matrix,
                                                                  network_.weights.SliceOf(i)};
  return matrices;
}

void WeightAverage::CopyTo(const Weights& weights) const {
  for (const auto& [i, copies] : copies_)
    network_.backend.Run(op::Copy{copies.average.matrix, weights[i]});
}

void WeightAverage::WhileApplied(const std::function<void()>& body) const {
  for (const auto& [i, copies] : copies_)
    network_.backend.Run(op::Copy{network_.weights[i], copies.spare.matrix});
  CopyTo(network_.weights);
  const auto restore = [this] {
    for (const auto& [i, copies] : copies_)
      network_.backend.Run(op::Copy{copies.spare.matrix, network_.weights[i]});
  };
  try {
    body();
  } catch (...) {
    restore();
    throw;
  }
  restore();
}

}  // namespace paddle_lite
