#include "paddle_lite/training/loss_meter.h"

namespace paddle_lite {

LossMeter::LossMeter(const Network& network)
    : network_(network),
      running_(network.backend.NewMatrix(std::ssize(network.graph.losses()), 2, DType::kFloat64)),
      first_bad_step_(network.backend.NewMatrix(1, 1, DType::kInt64)) {
  if (network.graph.losses().empty()) {
    network.graph.config().FailAt(
        "model",
        "the model has no loss; add a layer such as softmax_cross_entropy or square_error");
  }
  network.backend.Upload(std::vector{op::kNoStep}, first_bad_step_.matrix);
  Reset();
}

void LossMeter::Add(const Executor& executor) {
  for (int64_t i = 0; i < running_.matrix.rows(); ++i) {
    network_.backend.Run(op::TallyLoss{executor.LossTotals(network_.graph.losses()[i]),
                                       running_.matrix.Rows(i, 1), executor.step(),
                                       first_bad_step_.matrix});
  }
}

void LossMeter::Reset() { SetTotals(std::vector<double>(running_.matrix.size(), 0)); }

double LossMeter::MeanSince(const std::vector<double>& earlier) const {
  std::vector<double> totals = Totals();
  for (size_t i = 0; i < totals.size(); ++i) totals[i] -= earlier[i];
  double mean = 0;
  for (size_t i = 0; i < network_.graph.losses().size(); ++i) {
    const float weight = network_.graph.node(network_.graph.losses()[i]).config->loss_weight();
    if (totals[2 * i + 1] != 0) mean += weight * totals[2 * i] / totals[2 * i + 1];
  }
  return mean;
}

std::optional<int64_t> LossMeter::FirstNonFiniteBatch() const {
  int64_t step = 0;
  network_.backend.Download(first_bad_step_.matrix, std::as_writable_bytes(std::span(&step, 1)));
  return step == op::kNoStep ? std::nullopt : std::optional(step);
}

}  // namespace paddle_lite
