// The arguments of Layer::Forward and Layer::Backward.
#pragma once

#include <span>
#include <utility>

#include "layers/bindings.h"

namespace paddle_lite {

// What both Forward and Backward can use. An absent id gives an absent matrix.
class LayerContext {
 public:
  LayerContext(Backend& backend, const LayerBindings& bindings)
      : backend_(backend), bindings_(bindings) {}

  // Runs one of the operations of math/ops/ on the network's device.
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
  // The row at which each sequence of an input starts. It is absent if the input is no sequence.
  const Matrix& offsets(int input) const { return bindings_.inputs.at(input).offsets; }
  std::span<const int32_t> host_offsets(int input) const {
    return bindings_.inputs.at(input).host_offsets;
  }
  // Those offsets as operations take them. In generation, it also tells how many steps came before.
  Sequences sequences(int input) const {
    const GenerationState& kept = bindings_.generation;
    return {offsets(input), host_offsets(input), kept.past, kept.pasts, kept.host_pasts};
  }

  // Whether a dense parameter gets a gradient. False in testing and prediction, and if it is
  // frozen.
  bool IsBeingTrained(ParameterId id) const {
    return static_cast<bool>(bindings_.parameter_gradients.at(static_cast<int>(id))->dense);
  }

  // y = epilogue(x weight^T).
  void Project(const Matrix& x, ParameterId weight, const Destination& y,
               const op::Epilogue& epilogue = {}) const {
    Run(op::Gemm{.a = x,
                 .b = parameter(weight),
                 .transpose_b = true,
                 .c = y,
                 .epilogue = epilogue,
                 .constant_b = !IsBeingTrained(weight)});
  }

  // It gives the same random numbers in Forward and Backward, and new ones for each batch.
  const RandomStream& random() const { return bindings_.random; }
  // A loss fills this with op::SumLosses: the sum of its losses, and the sum of their weights.
  const Matrix& loss_totals() const { return bindings_.loss_totals; }
  // Only for a layer that mixes the samples of a batch; see peers.h.
  RankView ranks() const { return {bindings_.peers, bindings_.place}; }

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

  const LabelCorrections& label_corrections() const { return bindings().label_corrections; }

  // A recurrent layer's hidden state, which generation keeps between calls: a row for each sample,
  // zeros at first. It is absent outside generation.
  const Matrix& state() const { return bindings().generation.state; }
  // The layer's part of the KV cache. Its addresses are absent outside generation.
  const KvPages& kv_pages() const { return bindings().generation.pages; }
  // Runs attention whose keys and values have a row for each new step. In generation, they are
  // added to the paged KV cache, and the queries attend over that.
  void Attend(const op::Attend& attend) const {
    kv_pages().addresses ? Run(op::AttendWithKvCache{attend, kv_pages()}) : Run(attend);
  }
  // Runs a lookup in a table whose rows may lie on other ranks; see TableUse::divisible.
  void LookUp(const op::Lookup& lookup) const {
    Run(bindings().fetch_rows ? bindings().fetch_rows(lookup) : lookup);
  }
  // The layer's own epilogue, combined with the next layer if that is folded into this one.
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

  // The layer may overwrite this, because nothing reads it afterwards. It is absent for a loss.
  const Matrix& output_gradient() const { return bindings().output_gradient; }
  // For a loss: the factor that its gradients must be multiplied by.
  float loss_weight() const { return ranks().stands_in() ? 0 : bindings().loss_weight; }
  // Whether to update running statistics. It is true in training, and false in a gradient check.
  bool updates_statistics() const { return bindings().updates_statistics; }

  // Each of these returns where to write a gradient, or an absent matrix if none is required. The
  // first claim on a gradient overwrites it and later claims add to it. Two inputs can be the same
  // tensor, so write to one destination before claiming the next.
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
