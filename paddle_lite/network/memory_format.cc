#include "paddle_lite/network/memory_format.h"

#include <algorithm>
#include <utility>

namespace paddle_lite {
namespace {

// With one channel or one pixel, NCHW and NHWC are the same.
bool FormatsDiffer(const ArgumentType& type) {
  return type.shape.size() > 1 && type.shape[0] > 1 && type.width() > type.shape[0];
}

}  // namespace

void ChooseReorderings(const Graph& graph, const Goal& goal, Plan& plan) {
  const auto storage = [&](int node) { return plan.nodes[node].storage; };
  const auto is_reshaped = [&](int node) {
    return graph.node(node).type().shape != graph.node(storage(node)).type().shape;
  };
  std::vector<bool> computes_nhwc(plan.nodes.size(), false);
  for (const int index : plan.forward) {
    const Node& node = graph.node(index);
    const auto arrives_nhwc = [&](int input) {
      return computes_nhwc[storage(input)] && !is_reshaped(input);
    };
    computes_nhwc[index] = node.spec.memory_format == MemoryFormat::kChannelsLast ||
                           (node.spec.memory_format == MemoryFormat::kAny &&
                            std::ranges::any_of(node.inputs, arrives_nhwc));
  }

  std::vector<bool> stored_nhwc = computes_nhwc;
  for (const int target : goal.targets) stored_nhwc[storage(target)] = false;
  for (const int index : plan.forward) {
    for (const int input : graph.node(index).inputs) {
      if (!computes_nhwc[index] || is_reshaped(input)) stored_nhwc[storage(input)] = false;
    }
  }

  for (const int index : plan.forward) {
    if (!computes_nhwc[index] || plan.nodes[index].folded) continue;
    const std::vector<int>& inputs = graph.node(index).inputs;
    for (int slot = Reordering::kOutput; slot < std::ssize(inputs); ++slot) {
      const int source = slot == Reordering::kOutput ? index : inputs[slot];
      const ArgumentType& type = graph.node(source).type();
      if (FormatsDiffer(type) && !stored_nhwc[storage(source)])
        plan.nodes[index].reorderings.push_back({slot, type.shape[0]});
    }
  }
}

void Reorderer::BindOnce(const PlannedNode& planned, LayerBindings& bindings) {
  for (const Reordering& reordering : planned.reorderings) copies_.push_back({reordering});
  for (Copy& copy : copies_) {
    if (copy.is_output()) continue;
    copy.stored_input_gradient =
        std::exchange(bindings.input_gradients[copy.planned.slot], &copy.gradient);
  }
}

void Reorderer::BindToBatch(const Workspace& workspace, LayerBindings& bindings) {
  for (Copy& copy : copies_) {
    copy.value = workspace.MatrixOf(copy.planned.value);
    copy.gradient.dense = workspace.MatrixOf(copy.planned.gradient);
    Argument& argument = copy.is_output() ? bindings.output : bindings.inputs[copy.planned.slot];
    copy.stored_value = std::exchange(argument.value, copy.value);
    if (copy.is_output())
      copy.stored_output_gradient = std::exchange(bindings.output_gradient, copy.gradient.dense);
  }
}

void Reorderer::BeforeForward(Backend& backend) const {
  for (const Copy& copy : copies_) {
    if (!copy.is_output()) backend.Run(op::SwapAxes{copy.stored_value, copy.pixels(), copy.value});
  }
}

void Reorderer::AfterForward(Backend& backend) const {
  for (const Copy& copy : copies_) {
    if (copy.is_output())
      backend.Run(op::SwapAxes{copy.value, copy.planned.channels, copy.stored_value});
  }
}

void Reorderer::BeforeBackward(Backend& backend) {
  for (Copy& copy : copies_) {
    copy.gradient.dense_written = false;
    if (copy.is_output())
      backend.Run(op::SwapAxes{copy.stored_output_gradient, copy.pixels(), copy.gradient.dense});
  }
}

void Reorderer::AfterBackward(Backend& backend) const {
  for (const Copy& copy : copies_) {
    if (copy.is_output() || !copy.gradient.dense) continue;
    backend.Run(op::SwapAxes{copy.gradient.dense, copy.planned.channels,
                             copy.stored_input_gradient->ClaimDense()});
  }
}

}  // namespace paddle_lite
