#pragma once

#include <optional>
#include <vector>

#include "paddle_lite/network/executor.h"

namespace paddle_lite {

// Accumulates a graph's losses over many batches. The sums stay on the device, so that a step need
// not synchronise.
class LossMeter {
 public:
  // Fails if the graph has no loss.
  explicit LossMeter(const Network& network);

  void Add(const Executor& executor);
  void Reset();

  // The total loss: the sum over the losses of mean × loss_weight.
  double Mean() const { return MeanSince(std::vector<double>(running_.matrix.size(), 0)); }
  // The same, for only the batches added since Totals returned `earlier`.
  double MeanSince(const std::vector<double>& earlier) const;
  // Two numbers for each loss: the sum of its rows' losses, and the sum of their weights.
  std::vector<double> Totals() const { return network_.backend.Download<double>(running_.matrix); }
  void SetTotals(const std::vector<double>& totals) {
    network_.backend.Upload(totals, running_.matrix);
  }
  // The first step whose loss was not finite. Reset does not clear it.
  std::optional<int64_t> FirstNonFiniteBatch() const;
  const Matrix& first_bad_step() const { return first_bad_step_.matrix; }

 private:
  Network network_;
  OwnedMatrix running_;
  OwnedMatrix first_bad_step_;
};

}  // namespace paddle_lite
