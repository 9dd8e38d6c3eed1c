#pragma once

#include <map>
#include <span>
#include <vector>

#include "paddle_lite/training/ranks/sparse_all_reduce.h"

namespace paddle_lite {

// Sums an executor's parameter gradients over the ranks, as PyTorch's DistributedDataParallel does.
// Dense gradients are packed into buckets in the order in which the backward pass finishes them,
// and each bucket's all-reduce overlaps the rest of the backward pass.
class GradientAllReduce {
 public:
  // Call this before the executor is first fed. `adds_batches` says whether gradients are
  // accumulated over several batches.
  GradientAllReduce(const Network& network, Executor& executor, Communicator& communicator,
                    bool adds_batches);

  // Replaces Executor::Backward for the last batch of a step. `targets` has an entry for each of
  // the plan's trained parameters; those with sparse updates are pointed at the summed rows.
  void Backward(const Executor::Observer& observer, WriteMode mode,
                std::span<UpdateTarget> targets);

 private:
  struct Bucket {
    int ready_after;  // The node whose backward fills the bucket, or kNoNode for the end.
    OwnedMatrix gradients;
    Memory pinned;  // A copy in pinned host memory. Null on the CPU.

    std::span<std::byte> pinned_bytes() const {
      return {pinned.get(), static_cast<size_t>(gradients.matrix.bytes())};
    }
  };

  // Makes a bucket of `parameters`, and clears that list.
  void AddBucket(std::vector<int>& parameters, int ready_after);
  void StartBucketsAfter(int node);

  Network network_;
  Executor& executor_;
  Communicator& communicator_;
  std::vector<Bucket> buckets_;
  std::map<size_t, SparseAllReduce> tables_;  // Keyed by the index among the trained parameters.
};

}  // namespace paddle_lite
