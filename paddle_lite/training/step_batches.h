#pragma once

#include <span>
#include <vector>

#include "paddle_lite/batching/batch_source.h"

namespace paddle_lite {

// The batches of the last few steps, in case one has to be run again. Their memory is reused.
class StepBatches {
 public:
  StepBatches(int batches_per_step, int steps_kept)
      : batches_per_step_(batches_per_step), steps_(steps_kept) {}

  int64_t steps_kept() const { return std::ssize(steps_); }
  std::span<const Batch> Of(int64_t step) const;

  // Returns false at the end of a pass. The last step of one may get fewer batches.
  bool Read(int64_t step, BatchSource& source, int batch_size);
  // Makes a step's batches of equal parts of `samples`, which it may use up.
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
