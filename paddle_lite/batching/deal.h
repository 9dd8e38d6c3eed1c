#pragma once

#include <cstdint>
#include <functional>

#include "math/thread_pool.h"
#include "paddle_lite/data/batch.h"

namespace paddle_lite {

// Says which of some consecutive samples each rank gets.
struct Deal {
  // Every rank gets all of them, or none.
  static Deal All();
  static Deal None();
  // They are one batch, and each rank gets a shard. A rank that would have no sample gets a copy
  // of the next rank's first, on which it computes as a stand-in.
  static Deal Shards(int rank, int ranks);
  // They are up to one batch for each rank.
  static Deal Batches(int rank, int batch_size);

  Range Own(int64_t samples) const { return share(rank, samples); }
  // Sets the sample count and the place of this rank's batch.
  void Mark(int64_t samples, Batch& batch) const;
  // Sets the place of a column of sequences, given the steps before it and those of all samples.
  void Mark(int64_t steps_before, int64_t steps, Column& column) const;
  // Refills `own` with this rank's samples of `whole`.
  void Take(const Batch& whole, Batch& own) const;

  int rank = 0;
  std::function<Range(int rank, int64_t samples)> share;
  bool makes_shards = false;
};

}  // namespace paddle_lite
