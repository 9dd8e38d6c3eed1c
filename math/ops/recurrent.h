// LSTM and GRU over whole sequences. The caller computes the input projection (x weight_ih^T) and
// the weights' gradients, since each is one large matrix product over all time steps.
#pragma once

#include <cstdint>

#include "math/ops/operation.h"
#include "math/sequences.h"

namespace paddle_lite {

// The gates are in PyTorch's order. LSTM: input, forget, candidate, output. GRU: reset, update,
// candidate.
enum class Cell : uint8_t { kLstm, kGru };

PADDLE_LITE_HOST_DEVICE constexpr int64_t GateCount(Cell cell) {
  return cell == Cell::kLstm ? 4 : 3;
}

namespace op {

// The operands that Recur and RecurBackward share. Matrices have one row per time step.
struct Recurrence {
  Sequences sequences;
  Cell cell = Cell::kLstm;
  bool reverse = false;  // Whether each sequence is processed from its last step to its first.
  Matrix weight;         // PyTorch's weight_hh: [gates * size, size].
  // [steps, gates * size], updated in place. It holds the input projection before Recur, the
  // activated gates after it, and the gradient of the input projection after RecurBackward.
  Matrix gates;
  // Recur saves these two for the backward pass. They are absent if there will be none.
  Matrix previous;  // The previous step's hidden state.
  // LSTM: the previous cell state. GRU: the hidden projection of the candidate gate.
  Matrix memory;

  PADDLE_LITE_HOST_DEVICE int64_t size() const { return weight.cols(); }
  // The row that a sequence processes in iteration `turn`.
  PADDLE_LITE_HOST_DEVICE int64_t RowAt(int64_t sequence, int64_t turn) const {
    return reverse ? sequences.Start(sequence + 1) - 1 - turn : sequences.Start(sequence) + turn;
  }

  void Check(const OperandCheck& check, const Matrix& steps) const {
    const int64_t width = GateCount(cell) * size();
    CheckSequences(check, sequences, steps);
    check.Is("weight", weight, width, size());
    check.Is("gates", gates, steps.rows(), width);
    check.IsAbsentOr("previous", previous, steps.rows(), size());
    if (previous) check.Is("memory", memory, steps.rows(), size());
  }
};

struct Recur {
  Recurrence recurrence;
  Matrix bias;  // Optional; one row. PyTorch's bias_hh.
  Matrix y;
  // Optional; [sequences, 2 * size]: the hidden state, and then an LSTM's cell state. It gives the
  // initial state (zeros without it) and receives the final state.
  Matrix state;

  void Check(const OperandCheck& check) const {
    check.Is("y", y, y.rows(), recurrence.size());
    recurrence.Check(check, y);
    check.IsAbsentOr("bias", bias, 1, recurrence.gates.cols());
    check.IsAbsentOr("state", state, recurrence.sequences.count(), 2 * recurrence.size());
  }
};

struct RecurBackward {
  Recurrence recurrence;
  Matrix dy;
  // For a GRU, receives the gradient of the hidden projection, shaped like `gates`. For an LSTM,
  // that gradient is `gates` itself.
  Matrix dproduct;

  void Check(const OperandCheck& check) const {
    check.Is("dy", dy, dy.rows(), recurrence.size());
    recurrence.Check(check, dy);
    check.IsLike("previous", recurrence.previous, dy);
    if (recurrence.cell == Cell::kGru) check.IsLike("dproduct", dproduct, recurrence.gates);
  }
};

using RecurrentKernels = KernelFamily<Recur, RecurBackward>;

}  // namespace op
}  // namespace paddle_lite
