#include <algorithm>
#include <cmath>

#include "tests/math/reference/kernels.h"

namespace paddle_lite::reference {
namespace {

// A sequence's rows, in the order in which they are processed.
std::vector<int64_t> RowsInTurn(const op::Recurrence& recurrence, int64_t sequence) {
  std::vector<int64_t> rows;
  ForEachStep(recurrence.sequences, [&](const Step& step) {
    if (step.sequence == sequence)
      rows.insert(recurrence.reverse ? rows.begin() : rows.end(), step.row);
  });
  return rows;
}

// `state` is the hidden state followed by the cell state.
void TakeStep(const op::Recur& op, int64_t row, Vector& state) {
  const op::Recurrence& recurrence = op.recurrence;
  const int64_t size = recurrence.size();
  const Vector previous(state.begin(), state.begin() + size);
  Vector gates = RowOf(recurrence.gates, row);
  for (int64_t unit = 0; unit < size; ++unit) {
    const auto product = [&](int64_t gate) {
      return Dot(RowOf(recurrence.weight, gate * size + unit), previous) +
             AtOr(0, op.bias, 0, gate * size + unit);
    };
    const auto open = [&](int64_t gate, Activation activation, double share = 1) {
      return gates[gate * size + unit] =
                 Activated(activation, gates[gate * size + unit] + share * product(gate));
    };
    const double first = open(0, Activation::kSigmoid);
    const double second = open(1, Activation::kSigmoid);
    double& cell = state[size + unit];
    Put(recurrence.previous, row, unit, previous[unit]);
    Put(recurrence.memory, row, unit, recurrence.cell == Cell::kLstm ? cell : product(2));
    if (recurrence.cell == Cell::kLstm) {
      cell = second * cell + first * open(2, Activation::kTanh);
      state[unit] = open(3, Activation::kSigmoid) * std::tanh(cell);
    } else {
      state[unit] = (1 - second) * open(2, Activation::kTanh, first) + second * previous[unit];
    }
    Put(op.y, row, unit, state[unit]);
  }
  if (recurrence.previous)
    PutEach(recurrence.gates.Rows(row, 1), [&](int64_t, int64_t col) { return gates[col]; });
}

// `dstate` is the gradient of the state after the step, and becomes that of the state before it.
void TakeStepBack(const op::RecurBackward& op, int64_t row, Vector& dstate) {
  const op::Recurrence& recurrence = op.recurrence;
  const int64_t size = recurrence.size();
  Vector dproduct(recurrence.gates.cols());
  for (int64_t unit = 0; unit < size; ++unit) {
    const Vector gate = RowOf(recurrence.gates, row, unit, size);
    const double memory = At(recurrence.memory, row, unit);
    const double dy = At(op.dy, row, unit) + dstate[unit];
    Vector dgate;
    if (recurrence.cell == Cell::kLstm) {
      const double shown = std::tanh(gate[1] * memory + gate[0] * gate[2]);
      const double dcell = dstate[size + unit] + dy * gate[3] * (1 - shown * shown);
      dgate = {dcell * gate[2], dcell * memory, dcell * gate[0], dy * shown};
      dstate[unit] = 0;
      dstate[size + unit] = dcell * gate[1];
    } else {
      const double dcandidate = dy * (1 - gate[1]);
      dgate = {dcandidate * (1 - gate[2] * gate[2]) * memory,
               dy * (At(recurrence.previous, row, unit) - gate[2]), dcandidate};
      dstate[unit] = dy * gate[1];
    }
    for (int64_t i = 0; i < std::ssize(dgate); ++i) {
      const double gradient =
          ActivationGradient(i == 2 ? Activation::kTanh : Activation::kSigmoid, gate[i], dgate[i]);
      Put(recurrence.gates, row, i * size + unit, gradient);
      dproduct[i * size + unit] =
          recurrence.cell == Cell::kGru && i == 2 ? gradient * gate[0] : gradient;
      Put(op.dproduct, row, i * size + unit, dproduct[i * size + unit]);
    }
  }
  for (int64_t unit = 0; unit < size; ++unit) {
    dstate[unit] += SumOf(std::ssize(dproduct),
                          [&](int64_t i) { return dproduct[i] * At(recurrence.weight, i, unit); });
  }
}

class ReferenceRecurrent final : public op::RecurrentKernels {
 public:
  void Run(const op::Recur& op) override {
    for (int64_t sequence = 0; sequence < op.recurrence.sequences.count(); ++sequence) {
      Vector state = op.state ? RowOf(op.state, sequence) : Vector(2 * op.y.cols());
      for (const int64_t row : RowsInTurn(op.recurrence, sequence)) TakeStep(op, row, state);
      for (int64_t col = 0; col < op.state.cols(); ++col) Put(op.state, sequence, col, state[col]);
    }
  }

  void Run(const op::RecurBackward& op) override {
    for (int64_t sequence = 0; sequence < op.recurrence.sequences.count(); ++sequence) {
      Vector dstate(2 * op.dy.cols());
      std::vector<int64_t> rows = RowsInTurn(op.recurrence, sequence);
      std::ranges::reverse(rows);
      for (const int64_t row : rows) TakeStepBack(op, row, dstate);
    }
  }
};

}  // namespace

std::unique_ptr<op::RecurrentKernels> MakeRecurrentKernels() {
  return std::make_unique<ReferenceRecurrent>();
}

}  // namespace paddle_lite::reference
