#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "layers/argument.h"
#include "layers/peers.h"
#include "layers/setup.h"
#include "math/backend.h"

namespace paddle_lite {

// Where one gradient is gathered during a backward pass.
struct GradientSlot {
  Matrix dense;       // Absent if nothing wants this gradient.
  SparseRows sparse;  // For a table.
  bool dense_written = false;
  bool sparse_written = false;

  Destination ClaimDense() { return {dense, Claim(dense_written)}; }
  WriteMode ClaimSparse() { return Claim(sparse_written); }

 private:
  static WriteMode Claim(bool& written) {
    return std::exchange(written, true) ? WriteMode::kAdd : WriteMode::kOverwrite;
  }
};

// What generation keeps for one layer from call to call. Each matrix has a row for each sample.
struct Continuation {
  int64_t past = 0;  // How many steps each sample has had. All get the same number of new ones.
  Matrix state;
  Matrix history;  // Its steps side by side.
};

// The memory that the network has set aside for one layer, sized for the batch at hand.
struct LayerBindings {
  const LayerSpec* spec = nullptr;
  std::vector<Argument> inputs;
  Argument output;
  std::vector<Matrix> parameters;
  std::vector<Matrix> buffers;
  Continuation continuation;
  RandomStream random;
  Peers* peers = nullptr;  // Null unless ranks share the batch.
  RowPlace place;
  Matrix loss_totals;
  float loss_weight = 1;
  bool updates_statistics = false;
  std::function<op::Epilogue(const op::Epilogue&)> fold_next;  // Empty if nothing is folded.
  Matrix output_gradient;
  std::vector<GradientSlot*> input_gradients;
  std::vector<GradientSlot*> parameter_gradients;
};

// What Forward and Backward both have. An absent id gives an absent matrix.
class LayerContext {
 public:
  LayerContext(Backend& backend, const LayerBindings& bindings)
      : backend_(backend), bindings_(bindings) {}

  template <typename Op>
  void Run(const Op& op) const {
    backend_.Run(op);
  }

  int input_count() const { return static_cast<int>(bindings_.inputs.size()); }
  Matrix parameter(ParameterId id) const {
    return id == ParameterId::kAbsent ? Matrix() : bindings_.parameters.at(static_cast<int>(id));
  }
  Matrix buffer(BufferId id) const {
    return id == BufferId::kAbsent ? Matrix() : bindings_.buffers.at(static_cast<int>(id));
  }
  // Of an input that is a sequence; absent for any other.
  const Matrix& offsets(int input) const { return bindings_.inputs.at(input).offsets; }
  std::span<const int32_t> host_offsets(int input) const {
    return bindings_.inputs.at(input).host_offsets;
  }
  // Both of those, and in generation where they go on from.
  Sequences sequences(int input) const {
    const Continuation& continuation = bindings_.continuation;
    return {offsets(input), host_offsets(input), continuation.past,
            continuation.history ? continuation.history.cols() / bindings_.spec->reach.history_cols
                                 : 0};
  }
  // Of a parameter that is no table. False in testing and prediction, and if it is frozen.
  bool IsBeingTrained(ParameterId id) const {
    return static_cast<bool>(bindings_.parameter_gradients.at(static_cast<int>(id))->dense);
  }
  // The same in Forward and Backward, and new in each step.
  const RandomStream& random() const { return bindings_.random; }
  // A loss fills these with op::SumLosses.
  const Matrix& loss_totals() const { return bindings_.loss_totals; }

  // Ranks may share a batch. Only a layer whose rows depend on other samples' need care.
  bool shares_batch() const { return bindings_.peers != nullptr; }
  const RowPlace& place() const { return bindings_.place; }

 protected:
  const LayerBindings& bindings() const { return bindings_; }

 private:
  Backend& backend_;
  const LayerBindings& bindings_;
};

class ForwardContext : public LayerContext {
 public:
  using LayerContext::LayerContext;

  const Matrix& input(int index) const { return bindings().inputs.at(index).value; }
  const Matrix& output() const { return bindings().output.value; }

  // Absent unless generating. Then a row for each sample, zeros at first, that lasts to the next
  // call.
  const Matrix& state() const { return bindings().continuation.state; }
  // The columns of `steps` from `first_col` on, as a history (math/sequences.h). In generation,
  // they follow those that earlier calls gave.
  Matrix ExtendHistory(const Matrix& steps, int64_t first_col = 0) const;
  // Makes sums over this rank's rows into sums over the whole batch.
  void SumOverRanks(const Matrix& sums) const {
    if (shares_batch()) bindings().peers->Sum(sums);
  }
  // The whole batch's rows: `own` itself, or else every rank's, in a `whole_batch` buffer.
  Matrix GatherRows(const Matrix& own, BufferId whole) const {
    if (!shares_batch()) return own;
    bindings().peers->Gather(own, buffer(whole));
    return buffer(whole);
  }
  // The layer's own epilogue, followed by the work of the next layer if that is folded into it.
  op::Epilogue WithNextFolded(const op::Epilogue& own) const {
    return bindings().fold_next ? bindings().fold_next(own) : own;
  }
};

class BackwardContext : public LayerContext {
 public:
  using LayerContext::LayerContext;

  const Matrix& input(int index) const {
    Require(bindings().spec->kept_inputs.contains(index),
            "Backward reads input {}, so Setup should call KeepInput({})", index, index);
    return bindings().inputs.at(index).value;
  }
  const Matrix& output() const {
    Require(bindings().spec->keeps_output,
            "Backward reads the output, so Setup should call KeepOutput()");
    return bindings().output.value;
  }

  // Nothing reads it afterwards, so a layer may overwrite it. A loss has none.
  const Matrix& output_gradient() const { return bindings().output_gradient; }
  float loss_weight() const {
    return shares_batch() && bindings().peers->stands_in() ? 0 : bindings().loss_weight;
  }
  // True in a step of training, and false when gradients are only being looked at.
  bool updates_statistics() const { return bindings().updates_statistics; }

  // For the gradient of what Forward summed or gathered. The network sums those of parameters.
  void SumOverRanks(const Matrix& gradient) const {
    if (shares_batch()) bindings().peers->SumGradient(gradient);
  }
  // What GatherRows gave, if its buffer is kept.
  Matrix GatheredRows(const Matrix& own, BufferId whole) const {
    return shares_batch() ? buffer(whole) : own;
  }

  // Each of these is absent if no gradient is wanted. The first claim on a gradient overwrites it
  // and later ones add, so write to each destination before claiming another that may be the same.
  Destination ClaimInputGradient(int index) const {
    GradientSlot& slot = *bindings().input_gradients.at(index);
    const Matrix& value = bindings().inputs[index].value;
    return slot.ClaimDense().InRowsOf(value.cols());  // The input may be a reshaped view.
  }
  Destination ClaimGradient(ParameterId id) const {
    return id == ParameterId::kAbsent ? Destination() : slot(id).ClaimDense();
  }
  std::pair<SparseRows, WriteMode> ClaimTableGradient(ParameterId id) const {
    return {slot(id).sparse, slot(id).ClaimSparse()};
  }

 private:
  GradientSlot& slot(ParameterId id) const {
    return *bindings().parameter_gradients.at(static_cast<int>(id));
  }
};

}  // namespace paddle_lite
