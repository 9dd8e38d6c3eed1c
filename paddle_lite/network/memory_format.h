// Layers that work on images want the channels last, and users want PyTorch's order. Values stay
// with their channels last for as long as only such layers meet them.
#pragma once

#include <vector>

#include "paddle_lite/network/workspace.h"

namespace paddle_lite {

// Lists each node's reorderings, without their blocks, once the plan knows which nodes run.
void ChooseReorderings(const Graph& graph, const Task& task, Plan& plan);

// Stands between one node and the network, and carries out its reorderings.
class Reorderer {
 public:
  // Takes the bindings as they would be without it, and points them at the node's own copies.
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
