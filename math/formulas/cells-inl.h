// One time step of an LSTM or a GRU. `at` loads and stores the hidden units that the caller
// handles: a SIMD vector of them on the CPU, or one on the GPU. See all-inl.h.

// One time step of one sequence. The pointers are rows of the kernel's scratch memory.
struct CellStep {
  int64_t sequence;
  int64_t row;
  const float* product;   // The hidden projection: previous weight^T.
  const float* previous;  // The previous hidden state.
  float* next;            // Receives the new hidden state. It may be `previous`.
  float* cell;            // An LSTM's cell state, updated in place.
};

template <typename Units>
PADDLE_LITE_FORMULA void StepCell(const op::Recur& op, const CellStep& step, Units at) {
  const op::Recurrence& recurrence = op.recurrence;
  const int64_t size = recurrence.size();
  float* gates = recurrence.gates.Row(step.row);
  const int64_t count = GateCount(recurrence.cell);
  Real gate[4] = {0.0F, 0.0F, 0.0F, 0.0F};
  Real product[4] = {0.0F, 0.0F, 0.0F, 0.0F};
  for (int64_t i = 0; i < 4; ++i) {
    if (i == count) break;
    gate[i] = at.Load(gates + i * size);
    product[i] = at.Load(step.product + i * size);
    if (op.bias) product[i] = product[i] + at.Load(op.bias.Row(0) + i * size);
  }
  const Real previous = at.Load(step.previous);
  gate[0] = Sigmoid(gate[0] + product[0]);
  gate[1] = Sigmoid(gate[1] + product[1]);
  Real memory = product[2];
  Real output = 0.0F;
  if (recurrence.cell == Cell::kLstm) {
    gate[2] = Tanh(gate[2] + product[2]);
    gate[3] = Sigmoid(gate[3] + product[3]);
    memory = at.Load(step.cell);
    const Real cell = gate[1] * memory + gate[0] * gate[2];
    at.Store(cell, step.cell);
    output = gate[3] * Tanh(cell);
  } else {
    gate[2] = Tanh(gate[2] + gate[0] * product[2]);
    output = gate[2] + gate[1] * (previous - gate[2]);
  }
  at.Store(output, step.next);
  at.Store(output, op.y.Row(step.row));
  if (op.state) at.Store(output, op.state.Row(step.sequence));
  if (!recurrence.previous) return;
  at.Store(previous, recurrence.previous.Row(step.row));
  at.Store(memory, recurrence.memory.Row(step.row));
  for (int64_t i = 0; i < 4; ++i) {
    if (i < count) at.Store(gate[i], gates + i * size);
  }
}

struct CellStepBack {
  int64_t row;
  const float* through_weight;  // The gradient from the next step's hidden projection.
  // The gradient from the next step that bypasses the weight: that of an LSTM's cell state or a
  // GRU's hidden state. It is updated in place.
  float* bypass;
  float* dproduct;  // Receives the gradient of this step's hidden projection.
};

template <typename Units>
PADDLE_LITE_FORMULA void StepLstmBack(const op::RecurBackward& op, const CellStepBack& step,
                                      Units at) {
  const int64_t size = op.recurrence.size();
  float* gates = op.recurrence.gates.Row(step.row);
  const Real input = at.Load(gates);
  const Real forget = at.Load(gates + size);
  const Real candidate = at.Load(gates + 2 * size);
  const Real output = at.Load(gates + 3 * size);
  const Real old_cell = at.Load(op.recurrence.memory.Row(step.row));
  const Real cell_tanh = Tanh(forget * old_cell + input * candidate);
  const Real dy = at.Load(op.dy.Row(step.row)) + at.Load(step.through_weight);
  const Real dcell =
      at.Load(step.bypass) + ActivationGradient<Activation::kTanh>(cell_tanh, dy * output);
  at.Store(dcell * forget, step.bypass);
  const Real dgates[4] = {ActivationGradient<Activation::kSigmoid>(input, dcell * candidate),
                          ActivationGradient<Activation::kSigmoid>(forget, dcell * old_cell),
                          ActivationGradient<Activation::kTanh>(candidate, dcell * input),
                          ActivationGradient<Activation::kSigmoid>(output, dy * cell_tanh)};
  for (int64_t i = 0; i < 4; ++i) {
    at.Store(dgates[i], gates + i * size);
    at.Store(dgates[i], step.dproduct + i * size);
  }
}

template <typename Units>
PADDLE_LITE_FORMULA void StepGruBack(const op::RecurBackward& op, const CellStepBack& step,
                                     Units at) {
  const int64_t size = op.recurrence.size();
  float* gates = op.recurrence.gates.Row(step.row);
  const Real reset = at.Load(gates);
  const Real update = at.Load(gates + size);
  const Real candidate = at.Load(gates + 2 * size);
  const Real previous = at.Load(op.recurrence.previous.Row(step.row));
  const Real product = at.Load(op.recurrence.memory.Row(step.row));
  const Real dy =
      at.Load(op.dy.Row(step.row)) + at.Load(step.through_weight) + at.Load(step.bypass);
  at.Store(dy * update, step.bypass);
  const Real dcandidate = ActivationGradient<Activation::kTanh>(candidate, dy * (1.0F - update));
  const Real dgates[3] = {
      ActivationGradient<Activation::kSigmoid>(reset, dcandidate * product),
      ActivationGradient<Activation::kSigmoid>(update, dy * (previous - candidate)), dcandidate};
  for (int64_t i = 0; i < 3; ++i) {
    const Real dproduct = i == 2 ? dcandidate * reset : dgates[i];
    at.Store(dgates[i], gates + i * size);
    at.Store(dproduct, step.dproduct + i * size);
    at.Store(dproduct, op.dproduct.Row(step.row) + i * size);
  }
}

template <typename Units>
PADDLE_LITE_FORMULA void StepCellBack(const op::RecurBackward& op, const CellStepBack& step,
                                      Units at) {
  op.recurrence.cell == Cell::kLstm ? StepLstmBack(op, step, at) : StepGruBack(op, step, at);
}
