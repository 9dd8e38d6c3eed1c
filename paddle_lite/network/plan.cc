#include "paddle_lite/network/plan.h"

#include <algorithm>
#include <set>

#include "paddle_lite/network/memory_format.h"

namespace paddle_lite {
namespace {

// Live ranges are measured on this time line: the batch arrives at time 0, each node runs forward
// in turn, each runs backward in the reverse order, and the caller reads the results at End().
class Planner {
 public:
  Planner(const Graph& graph, const Goal& goal, Plan& plan)
      : graph_(graph), goal_(goal), plan_(plan), count_(static_cast<int>(graph.nodes().size())) {}

  void Run() {
    plan_.nodes.resize(count_);
    ChooseForward();
    ChooseReorderings(graph_, goal_, plan_);
    FindLengthConstraints();
    if (goal_.backward) ChooseBackward();
    for (int index = 0; index < count_; ++index) {
      if (plan_.nodes[index].needed) PlanMemory(index);
    }
    for (const int target : goal_.targets) {
      KeepUntil(target, End());
      // The caller may supply a target's gradient at any time before backward.
      if (const int gradient = Stored(target).gradient; gradient != kNoMatrix)
        plan_.matrices[gradient].first = 0;
    }
  }

 private:
  static int ForwardTime(int index) { return 1 + index; }
  int BackwardTime(int index) const { return 2 * count_ - index; }
  int End() const { return 2 * count_ + 1; }

  PlannedNode& Stored(int index) { return plan_.nodes[plan_.nodes[index].storage]; }
  bool IsSupplied(int index) const { return supplied_.contains(index); }

  void ChooseForward() {
    for (const int target : goal_.targets) plan_.nodes[target].needed = true;
    for (int index = count_ - 1; index >= 0; --index) {
      if (!plan_.nodes[index].needed || IsSupplied(index)) continue;
      for (const int input : graph_.node(index).inputs) plan_.nodes[input].needed = true;
    }
    if (!goal_.training && !goal_.backward) ChooseFolds();
    for (int index = 0; index < count_; ++index) {
      const Node& node = graph_.node(index);
      if (IsSupplied(index)) {
        plan_.nodes[index].storage = index;
        continue;
      }
      const bool passes = node.layer->PassesThrough(goal_.training);
      const bool shares = passes || plan_.nodes[index].folded;
      plan_.nodes[index].storage = shares ? plan_.nodes[node.inputs.at(0)].storage : index;
      if (plan_.nodes[index].needed && !passes && !node.is_data()) plan_.forward.push_back(index);
    }
  }

  // Folding overwrites the previous node's output, so nothing else may read that output.
  void ChooseFolds() {
    std::vector<int> readers(count_, 0);
    for (const int target : goal_.targets) ++readers[target];
    for (int index = 0; index < count_; ++index) {
      if (!plan_.nodes[index].needed) continue;
      for (const int input : graph_.node(index).inputs) ++readers[input];
    }
    for (int index = 0; index < count_; ++index) {
      const Node& node = graph_.node(index);
      plan_.nodes[index].folded = plan_.nodes[index].needed && !IsSupplied(index) &&
                                  node.spec.folding == Folding::kJoinsPrevious &&
                                  graph_.node(node.inputs[0]).spec.folding == Folding::kTakesNext &&
                                  readers[node.inputs[0]] == 1 && !IsSupplied(node.inputs[0]);
    }
  }

  void FindLengthConstraints() {
    for (const int index : plan_.forward) {
      const Node& node = graph_.node(index);
      for (const int input : node.inputs) {
        const int other = graph_.node(input).steps_from;
        if (node.steps_from == kNoNode || other == kNoNode || other == node.steps_from) continue;
        const LengthConstraint constraint{&node, &graph_.node(node.steps_from),
                                          &graph_.node(other)};
        if (constraint.first->is_data() && constraint.second->is_data()) {
          plan_.length_constraints.push_back(constraint);
        } else if (constraint.first->is_data() || constraint.second->is_data()) {
          plan_.fixed_length_constraints.push_back(constraint);
        }
      }
    }
  }

  // A node gets a gradient if it lies on a path of floats from a trainable parameter to a target.
  void ChooseBackward() {
    const auto is_trainable = [&](int parameter) {
      return graph_.parameters()[parameter].trainable;
    };
    std::vector<bool> requires_gradient(count_, false);
    for (int index = 0; index < count_; ++index) {
      const Node& node = graph_.node(index);
      requires_gradient[index] =
          !node.type().ids &&
          ((node.is_data() && goal_.input_gradients) ||
           std::ranges::any_of(node.parameters, is_trainable) ||
           std::ranges::any_of(node.inputs, [&](int input) { return requires_gradient[input]; }));
    }
    for (const int target : goal_.targets) has_gradient_[target] = requires_gradient[target];
    std::set<int> trained;
    for (int index = count_ - 1; index >= 0; --index) {
      if (!has_gradient_[index]) continue;
      const Node& node = graph_.node(index);
      for (const int input : node.inputs) has_gradient_[input] = requires_gradient[input];
      if (plan_.nodes[index].storage == index && !node.is_data()) plan_.backward.push_back(index);
      for (size_t id = 0; id < node.parameters.size(); ++id) {
        if (!is_trainable(node.parameters[id])) continue;
        trained.insert(node.parameters[id]);
        const std::optional<TableUse>& table = node.spec.parameters[id].table;
        if (!table || !table->lazy) plan_.dense.insert(node.parameters[id]);
      }
    }
    plan_.trained.assign(trained.begin(), trained.end());
  }

  void PlanMemory(int index) {
    const Node& node = graph_.node(index);
    PlannedNode& planned = plan_.nodes[index];
    if (planned.folded) PlanBuffers(index, ForwardTime(planned.storage));
    if (planned.storage != index) return;
    const int forward = ForwardTime(index);
    const int backward = BackwardTime(index);
    const bool runs_backward = has_gradient_[index];

    // The batch is never overwritten, so that it can be run again.
    const Buffer output{.cols = node.type().width(), .dtype = node.type().dtype()};
    planned.value = node.is_data() || IsSupplied(index) ? AddMatrix(node, output, 0, End())
                                                        : AddMatrix(node, output, forward, forward);
    if (IsSupplied(index)) return;
    if (runs_backward && node.spec.keeps_output && !IsReordered(index, Reordering::kOutput))
      KeepUntil(index, backward);
    if (runs_backward && !node.is_loss()) {
      planned.gradient = AddMatrix(node, output, backward, node.is_data() ? End() : backward);
    }
    for (int slot = 0; slot < std::ssize(node.inputs); ++slot) {
      const bool kept = node.spec.kept_inputs.contains(slot) && !IsReordered(index, slot);
      KeepUntil(node.inputs[slot], runs_backward && kept ? backward : forward);
      if (const int gradient = Stored(node.inputs[slot]).gradient;
          runs_backward && gradient != kNoMatrix) {
        plan_.matrices[gradient].first = std::min(plan_.matrices[gradient].first, backward);
      }
    }
    for (Reordering& reordering : planned.reorderings) PlanReordering(index, reordering);
    PlanBuffers(index, forward);
  }

  bool IsReordered(int index, int slot) const {
    return std::ranges::binary_search(plan_.nodes[index].reorderings, slot, {}, &Reordering::slot);
  }

  void PlanReordering(int index, Reordering& reordering) {
    const Node& node = graph_.node(index);
    const bool is_output = reordering.slot == Reordering::kOutput;
    const int source = is_output ? index : node.inputs[reordering.slot];
    const bool kept =
        is_output ? node.spec.keeps_output : node.spec.kept_inputs.contains(reordering.slot);
    const Node& copied = graph_.node(source);
    const Buffer copy{.cols = copied.type().width()};
    const int forward = ForwardTime(index);
    const int backward = BackwardTime(index);
    reordering.value =
        AddMatrix(copied, copy, forward, has_gradient_[index] && kept ? backward : forward);
    if (has_gradient_[index] && has_gradient_[source])
      reordering.gradient = AddMatrix(copied, copy, backward, backward);
  }

  void PlanBuffers(int index, int forward) {
    const Node& node = graph_.node(index);
    PlannedNode& planned = plan_.nodes[index];
    const int backward = BackwardTime(index);
    const bool runs_backward = has_gradient_[index];
    for (const Buffer& buffer : node.spec.buffers) {
      if (buffer.lifetime == Lifetime::kScores) {
        planned.buffers.push_back(runs_backward ? kNoMatrix
                                                : AddMatrix(node, buffer, forward, End()));
        continue;
      }
      const bool in_forward = buffer.lifetime == Lifetime::kForward ||
                              buffer.lifetime == Lifetime::kKept ||
                              (buffer.lifetime == Lifetime::kForBackward && runs_backward);
      const bool in_backward = runs_backward && buffer.lifetime != Lifetime::kForward;
      planned.buffers.push_back(in_forward || in_backward
                                    ? AddMatrix(node, buffer, in_forward ? forward : backward,
                                                in_backward ? backward : forward)
                                    : kNoMatrix);
    }
  }

  int AddMatrix(const Node& node, const Buffer& buffer, int first, int last) {
    plan_.matrices.push_back({buffer, node.steps_from, first, last});
    return static_cast<int>(plan_.matrices.size()) - 1;
  }

  void KeepUntil(int index, int time) {
    PlannedMatrix& matrix = plan_.matrices[Stored(index).value];
    matrix.last = std::max(matrix.last, time);
  }

  const Graph& graph_;
  const Goal& goal_;
  Plan& plan_;
  int count_;
  std::set<int> supplied_{goal_.supplied.begin(), goal_.supplied.end()};
  std::vector<bool> has_gradient_ = std::vector<bool>(count_, false);
};

}  // namespace

Plan::Plan(const Graph& graph, const Goal& goal) {
  Planner(graph, goal, *this).Run();
  if (goal.backward && graph.config().proto().has_recompute_above_mb())
    recomputation = PlanRecomputation(graph, *this);
}

LiveRange Plan::LiveRangeOf(size_t matrix, int64_t bytes, bool recomputes) const {
  if (!recomputes) return {bytes, matrices[matrix].first, matrices[matrix].last};
  LiveRange range = recomputation->live_ranges[matrix];
  range.bytes = bytes;
  return range;
}

}  // namespace paddle_lite
