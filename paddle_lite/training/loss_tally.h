#pragma once

#include <optional>
#include <vector>

#include "paddle_lite/network/executor.h"

namespace paddle_lite {

// Adds up a graph's losses over many batches, on the device.
class LossTally {
 public:
  // Fails if the graph has no loss.
  explicit LossTally(const Network& network);

  void Add(const Executor& executor);
  void Reset();

  // The sum of each loss's mean times its loss_weight.
  double Mean() const { return MeanSince(std::vector<double>(running_.matrix.size(), 0)); }
  // Of what was added since Totals gave `earlier`.
  double MeanSince(const std::vector<double>& earlier) const;
  // Each loss's sum, and its weight.
  std::vector<double> Totals() const { return network_.backend.Download<double>(running_.matrix); }
  void SetTotals(const std::vector<double>& totals) {
    network_.backend.Upload(totals, running_.matrix);
  }
  // The first step whose loss was not finite. Reset does not clear it.
  std::optional<int64_t> FirstBadStep() const;
  const Matrix& first_bad_step() const { return first_bad_step_.matrix; }

 private:
  Network network_;
  OwnedMatrix running_;
  OwnedMatrix first_bad_step_;
};

}  // namespace paddle_lite
