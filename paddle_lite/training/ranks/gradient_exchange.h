#pragma once

#include <map>
#include <span>
#include <vector>

#include "paddle_lite/training/ranks/table_exchange.h"

namespace paddle_lite {

// Sums an executor's parameter gradients over the ranks. The dense ones lie side by side in
// buckets, in the order in which backward finishes them, and a full bucket is sent while it goes
// on.
class GradientExchange {
 public:
  // The executor has not been fed yet. `adds_batches` is whether a step has several.
  GradientExchange(const Network& network, Executor& executor, Communicator& communicator,
                   bool adds_batches);

  // In place of the executor's, for the last batch of a step. `targets` go with the plan's trained
  // parameters, and those that are updated lazily are pointed at their summed rows.
  void Backward(const Executor::Observer& observer, WriteMode mode,
                std::span<UpdateTarget> targets);

 private:
  struct Bucket {
    int ready_after;  // A node, or kNoNode for the end of backward.
    OwnedMatrix gradients;
    Memory pinned;  // Null if the gradients are on the host anyway.

    std::span<std::byte> pinned_bytes() const {
      return {pinned.get(), static_cast<size_t>(gradients.matrix.bytes())};
    }
  };

  // Of `parameters`, which it empties.
  void AddBucket(std::vector<int>& parameters, int ready_after);
  void StartBucketsAfter(int node);

  Network network_;
  Executor& executor_;
  Communicator& communicator_;
  std::vector<Bucket> buckets_;
  std::map<size_t, TableExchange> tables_;  // By their place among the trained parameters.
};

}  // namespace paddle_lite
