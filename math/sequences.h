#pragma once

#include <cstdint>
#include <span>

#include "math/matrix.h"

namespace paddle_lite {

// How the rows of a matrix make up sequences: end to end, with no padding.
struct Sequences {
  Matrix offsets;  // One row of int32. Sequence i is the rows offsets[i] to offsets[i + 1].
  std::span<const int32_t> host_offsets;  // The same, for planning work.

  // In generation, each sequence goes on from this many earlier steps.
  int64_t past = 0;
  // What an operation looks back on is then in a matrix of its own, a history. There each sequence
  // has this many rows, and the first of them hold its past steps and then its new ones. At 0, a
  // history is laid out like any other matrix.
  int64_t history_rows = 0;

  // Where a row stands.
  struct Place {
    int64_t sequence;
    int64_t step;  // Among the new ones.
  };

  PADDLE_LITE_HOST_DEVICE int64_t count() const { return offsets.cols() - 1; }
  int64_t steps() const { return host_offsets.back(); }
  // How many have more than `steps` new steps.
  int64_t CountLongerThan(int64_t steps) const;
  int64_t Longest() const;

  // The rest are for kernels, since they read the device's offsets.

  PADDLE_LITE_HOST_DEVICE int64_t Start(int64_t sequence) const {
    return offsets.Row<int32_t>(0)[sequence];
  }
  PADDLE_LITE_HOST_DEVICE int64_t Length(int64_t sequence) const {
    return Start(sequence + 1) - Start(sequence);
  }
  PADDLE_LITE_HOST_DEVICE int64_t HistoryStart(int64_t sequence) const {
    return history_rows > 0 ? sequence * history_rows : Start(sequence);
  }

  PADDLE_LITE_HOST_DEVICE Place Locate(int64_t row) const {
    int64_t low = 0;
    for (int64_t high = count(); high - low > 1;) {
      const int64_t middle = (low + high) / 2;
      (Start(middle) <= row ? low : high) = middle;
    }
    return {low, row - Start(low)};
  }
};

namespace op {

class OperandCheck;
// `steps` has a row for each new step, and `history`, if it is given, is a history.
void CheckSequences(const OperandCheck& check, const Sequences& sequences, const Matrix& steps,
                    const Matrix& history = {});

}  // namespace op
}  // namespace paddle_lite
