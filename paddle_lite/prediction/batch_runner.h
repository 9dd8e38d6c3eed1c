#pragma once

#include <span>
#include <vector>

#include "paddle_lite/network/executor.h"

namespace paddle_lite {

// Predicts for batches of any size. It cuts a batch of sequences into parts by their tokens, so
// that the activations stay in the cache and their memory does not grow with the batch.
class BatchRunner {
 public:
  BatchRunner(const Network& network, const Task& task, int threads);

  const Plan& plan() const { return executor_.plan(); }
  // Returns a column for each of the task's targets. They are valid until the next call.
  std::span<Column> Run(const Batch& batch, int64_t step, const Executor::Observer& observer = {});

 private:
  void RunPart(const Batch& part, int64_t step, bool is_first, const Executor::Observer& observer);

  const Graph& graph_;
  std::vector<int> targets_;
  Executor executor_;
  int64_t most_tokens_ = INT64_MAX;
  std::vector<Column> outputs_;
  std::vector<int64_t> samples_;
  Batch part_;
  Column fetched_;
};

}  // namespace paddle_lite
