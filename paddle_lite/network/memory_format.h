// Image layers compute in NHWC (channels last), but users and other layers expect PyTorch's NCHW. A
// tensor stays NHWC if only image layers and element-wise layers read it, and is transposed
// otherwise.
#pragma once

#include <vector>

#include "paddle_lite/network/workspace.h"

namespace paddle_lite {

// Decides which inputs and outputs each node must transpose. Call it once `plan.forward` is known.
void ChooseReorderings(const Graph& graph, const Goal& goal, Plan& plan);

// Transposes one node's inputs, outputs and gradients around its Forward and Backward.
class Reorderer {
 public:
  // These two redirect the node's bindings from the stored NCHW tensors to its NHWC copies.
  void BindOnce(const PlannedNode& planned, LayerBindings& bindings);
  void BindToBatch(const Workspace& workspace, LayerBindings& bindings);

  void BeforeForward(Backend& backend) const;
  void AfterForward(Backend& backend) const;
  void BeforeBackward(Backend& backend);
  void AfterBackward(Backend& backend) const;

 private:
  struct Copy {
    Reordering planned;
    Matrix value;
    GradientSlot gradient;
    Matrix stored_value;
    Matrix stored_output_gradient;
    GradientSlot* stored_input_gradient = nullptr;

    bool is_output() const { return planned.slot == Reordering::kOutput; }
    int64_t pixels() const { return value.cols() / planned.channels; }
  };

  std::vector<Copy> copies_;
};

}  // namespace paddle_lite
