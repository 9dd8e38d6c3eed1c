// LSTM and GRU over whole sequences. The products that do not depend on the step before are the
// caller's, so that each is one large one.
#pragma once

#include <cstdint>

#include "math/kernel.h"
#include "math/sequences.h"

namespace paddle_lite {

// Their gates are in PyTorch's order: input, forget, candidate, output; reset, update, candidate.
enum class Cell : uint8_t { kLstm, kGru };

PADDLE_LITE_HOST_DEVICE constexpr int64_t GateCount(Cell cell) {
  return cell == Cell::kLstm ? 4 : 3;
}

namespace op {

// What forward and backward have in common. Matrices have a row for each step.
struct Recurrence {
  Sequences sequences;
  Cell cell = Cell::kLstm;
  bool reverse = false;  // Whether each sequence is taken from its end.
  Matrix weight;         // gates * size x size. It multiplies the output of the step before.
  // gates * size columns. It comes to Recur with the inputs' share of each gate, goes from there to
  // RecurBackward with the gates themselves, and leaves with the gradient of the inputs' share.
  Matrix gates;
  // Recur writes these two, unless backward will not run and they are absent.
  Matrix previous;  // The output of the step before.
  Matrix memory;    // An LSTM's cell before the step; the weight's share of a GRU's candidate.

  PADDLE_LITE_HOST_DEVICE int64_t size() const { return weight.cols(); }
  // The row that a sequence takes at its turn number `turn`.
  PADDLE_LITE_HOST_DEVICE int64_t RowAt(int64_t sequence, int64_t turn) const {
    return reverse ? sequences.Start(sequence + 1) - 1 - turn : sequences.Start(sequence) + turn;
  }
};

struct Recur {
  Recurrence recurrence;
  Matrix bias;  // Optional; one row. It is added to the weight's product.
  Matrix y;
  // Optional. For each sequence, its last output and then an LSTM's cell: 2 * size columns. It is
  // read in place of zeros, and brought up to date.
  Matrix state;

  void Check(Device device) const;
};

struct RecurBackward {
  Recurrence recurrence;
  Matrix dy;
  // For a GRU: the gradient of the weight's product, like `gates`. An LSTM's is `gates` itself.
  Matrix dproduct;

  void Check(Device device) const;
};

using RecurrentKernels = KernelFamily<Recur, RecurBackward>;

}  // namespace op
}  // namespace paddle_lite
