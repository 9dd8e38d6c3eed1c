#pragma once

#include <cstdint>
#include <span>

#include "math/kv_pages.h"
#include "math/matrix.h"
#include "math/ops/operation.h"

namespace paddle_lite {

// Describes a batch of variable-length sequences, stored end to end with no padding. Each time step
// (token) is one row of a matrix.
struct Sequences {
  Matrix offsets;  // One row of int32. Sequence i is the rows from offsets[i] up to offsets[i + 1].
  std::span<const int32_t> host_offsets;  // A copy of `offsets` on the host.

  // In generation, the number of earlier steps that every sequence continues from, unless `pasts`
  // is present.
  int64_t past = 0;
  // In generation, for a layer that takes ragged batches (see ReceptiveField): one row of int32,
  // with the number of earlier steps of each sequence. `past` is then 0.
  Matrix pasts = {};
  std::span<const int32_t> host_pasts = {};  // A copy of `pasts` on the host.

  // The position of a row within the batch.
  struct Place {
    int64_t sequence;
    int64_t step;  // Past steps are not counted.
  };

  PADDLE_LITE_HOST_DEVICE int64_t count() const { return offsets.cols() - 1; }
  int64_t steps() const { return host_offsets.back(); }
  // The number of sequences that have more than `steps` new steps.
  int64_t CountLongerThan(int64_t steps) const;
  int64_t Longest() const;
  // The greatest length of a sequence, its past steps included.
  int64_t LongestWithPast() const;

  // The functions below read the offsets in device memory, so only kernels may call them.

  PADDLE_LITE_HOST_DEVICE int64_t Start(int64_t sequence) const {
    return offsets.Row<int32_t>(0)[sequence];
  }
  PADDLE_LITE_HOST_DEVICE int64_t Length(int64_t sequence) const {
    return Start(sequence + 1) - Start(sequence);
  }
  PADDLE_LITE_HOST_DEVICE int64_t Past(int64_t sequence) const {
    return pasts ? pasts.Row<int32_t>(0)[sequence] : past;
  }

  // Finds the sequence that holds `row`, by binary search.
  PADDLE_LITE_HOST_DEVICE Place Locate(int64_t row) const {
    int64_t low = 0;
    for (int64_t high = count(); high - low > 1;) {
      const int64_t middle = (low + high) / 2;
      (Start(middle) <= row ? low : high) = middle;
    }
    return {low, row - Start(low)};
  }
  // The number of steps before `row` in its sequence, past steps included.
  PADDLE_LITE_HOST_DEVICE int64_t Position(int64_t row) const {
    const Place place = Locate(row);
    return Past(place.sequence) + place.step;
  }
};

namespace op {

// Checks that `steps` has a row for each new step.
void CheckSequences(const OperandCheck& check, const Sequences& sequences, const Matrix& steps);
// Checks that the pages have room for the past and new steps. Without pages, there must be no past.
void CheckPages(const OperandCheck& check, const Sequences& sequences, const KvPages& pages);

}  // namespace op
}  // namespace paddle_lite
