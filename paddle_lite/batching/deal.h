#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

#include "math/thread_pool.h"
#include "paddle_lite/data/batch.h"

namespace paddle_lite {

// Says which of some consecutive samples each rank gets.
struct Deal {
  // Every rank gets all of them, or none.
  static Deal All() {
    return {0, [](int /*rank*/, int64_t samples) { return Range{0, samples}; }};
  }

  static Deal None() {
    return {0, [](int /*rank*/, int64_t /*samples*/) { return Range(); }};
  }

  // They are one batch, and each rank gets a shard. A rank that would have no sample gets a copy
  // of the next rank's first, on which it computes as a stand-in.
  static Deal Shards(int rank, int ranks) {
    const auto shard = [ranks](int of_rank, int64_t samples) {
      const Range even = Share(samples, of_rank, ranks);
      return Range{even.begin, std::max(even.end, even.begin + 1)};
    };
    return {rank, shard, /*makes_shards=*/true};
  }

  // They are up to one batch for each rank.
  static Deal Batches(int rank, int batch_size) {
    return {rank, [batch_size](int64_t of_rank, int64_t samples) {
              return Range{std::min(samples, of_rank * batch_size),
                           std::min(samples, (of_rank + 1) * batch_size)};
            }};
  }

  Range Own(int64_t samples) const { return share(rank, samples); }

  // Sets the sample count and the place of this rank's batch.
  void Mark(int64_t samples, Batch& batch) const {
    const Range own = Own(samples);
    batch.samples = own.size();
    batch.is_shard = makes_shards;
    batch.place = makes_shards ? RowPlace{own.begin, samples - own.size()} : RowPlace();
  }

  // Sets the place of a column of sequences, given the steps before it and those of all samples.
  void Mark(int64_t steps_before, int64_t steps, Column& column) const {
    column.place =
        makes_shards ? RowPlace{steps_before, steps - column.offsets.back()} : RowPlace();
  }

  // Refills `own` with this rank's samples of `whole`.
  void Take(const Batch& whole, Batch& own) const {
    const Range samples = Own(whole.samples);
    Mark(whole.samples, own);
    own.columns.resize(whole.columns.size());
    for (size_t i = 0; i < whole.columns.size(); ++i) {
      const Column& from = whole.columns[i];
      Column& to = own.columns[i];
      const bool is_sequence = !from.offsets.empty();
      to.Clear(is_sequence);
      to.Append(from, whole.samples, samples.begin, samples.end);
      if (is_sequence) Mark(from.offsets[samples.begin], from.offsets.back(), to);
    }
    own.kept.clear();
    if (!whole.kept.empty())
      own.kept.assign(whole.kept.begin() + samples.begin, whole.kept.begin() + samples.end);
  }

  int rank = 0;
  std::function<Range(int rank, int64_t samples)> share;
  bool makes_shards = false;
};

}  // namespace paddle_lite
