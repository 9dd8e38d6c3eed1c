#pragma once

#include <span>
#include <vector>

#include "paddle_lite/batching/batch_source.h"

namespace paddle_lite {

// A ring buffer of the last few steps' batches. If a loss turns out to be NaN, its batch is run
// again to find the layer at fault.
class StepBatches {
 public:
  StepBatches(int batches_per_step, int steps_kept)
      : batches_per_step_(batches_per_step), steps_(steps_kept) {}

  int64_t steps_kept() const { return std::ssize(steps_); }
  std::span<const Batch> Of(int64_t step) const;

  // Reads one step's batches, and returns false at the end of an epoch. An epoch's last step may
  // get fewer batches. With a deal, they are this rank's shards.
  bool Read(int64_t step, BatchSource& source, int batch_size, const std::optional<Deal>& deal);
  // Splits `samples` evenly into one step's batches. It may take over the contents of `samples`.
  void Divide(int64_t step, const Graph& graph, Batch& samples);

 private:
  struct OneStep {
    Batch& Next();

    std::vector<Batch> batches;
    size_t count = 0;
  };

  size_t batches_per_step_;
  std::vector<OneStep> steps_;
  std::vector<int64_t> numbers_;
};

}  // namespace paddle_lite
