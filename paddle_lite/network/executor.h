#pragma once

#include <functional>
#include <vector>

#include "paddle_lite/network/memory_format.h"
#include "paddle_lite/network/weights.h"
#include "paddle_lite/network/workspace.h"

namespace paddle_lite {

// A graph with its weights, and the back end (the device) that holds them.
struct Network {
  const Graph& graph;
  const Weights& weights;
  Backend& backend;
  uint64_t seed;
};

// Runs the forward and backward passes of one goal, for any number of batches. It owns all mutable
// state (activations and gradients), so several executors can share one graph and its weights.
class Executor {
 public:
  // It is called after each node runs, to time the node or to inspect its output.
  using Observer = std::function<void(int node)>;
  // What a caller passes to an observer in place of a node, once it has fed the batch.
  static constexpr int kFed = -1;

  Executor(const Network& network, Goal goal);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  const Plan& plan() const { return plan_; }
  const Workspace& workspace() const { return workspace_; }

  // Copies the batch in. `step` seeds the random numbers, such as dropout's. Returns whether any
  // matrix has moved or changed its size. The weights' matrices may be replaced until the first
  // call.
  bool Feed(const Batch& batch, int64_t step);

  // Generation sets each node's KV cache and recurrent state through this.
  GenerationState& GenerationStateOf(int node) { return bindings_[node].generation; }
  // Generation runs a layer that takes no ragged batch through this, in place of Layer::Forward.
  using ForwardOverride = std::function<void(const Layer&, const LayerBindings&)>;
  void OverrideForward(int node, ForwardOverride run) { forward_overrides_[node] = std::move(run); }

  void Forward(const Observer& observer = {});
  // Layers may overwrite the targets' gradients, so supply those again before each call. With kAdd,
  // the parameters' gradients are added to those of the previous call.
  void Backward(const Observer& observer = {}, WriteMode mode = WriteMode::kOverwrite);

  // For gradient accumulation: the greatest number of batches in one step. Call it before the first
  // Feed. Also feed each of a step's batches once before its first Backward, because a sparse
  // gradient loses its contents when it has to grow.
  void set_batches_added(int count) { batches_added_ = count; }
  // For gradient accumulation: the current batch's fraction of the step's mean loss.
  void SetLossShare(int loss, double share) {
    bindings_[loss].loss_weight =
        static_cast<float>(network_.graph.node(loss).config->loss_weight() * share);
  }

  // For soft targets, after each Feed.
  void SetLabelCorrections(int loss, const LabelCorrections& corrections) {
    bindings_[loss].label_corrections = corrections;
  }

  // For data-parallel training; call these two before the first Feed. With peers, a loss's totals
  // cover the whole batch, so the sum of the ranks' gradients is the gradient of the mean loss.
  void SetPeers(Peers& peers);
  // Makes Backward write a parameter's dense gradient into the caller's matrix.
  void MoveGradient(int parameter, const Matrix& to);

  // The output of a target or a data layer. An observer of Forward may also ask for the node that
  // just ran, whose output may then be NHWC.
  Argument Value(int node) const { return workspace_.ArgumentOf(node); }
  void Fetch(int node, Column& to) const;

  // The gradient of a target, for the caller to fill, or of a data layer, for the caller to read.
  // It is absent if the plan has none.
  Matrix Gradient(int node) const { return node_gradients_[plan_.nodes[node].storage].dense; }
  // It is dense if the parameter is in Plan::dense, and sparse otherwise.
  const GradientSlot& ParameterGradient(int parameter) const {
    return parameter_gradients_[parameter].slot;
  }

  const RowPlace& PlaceOf(int node) const { return workspace_.PlaceOf(node); }
  const Matrix& LossTotals(int node) const { return bindings_[node].loss_totals; }
  // What metrics are computed from: the loss's own logits if it has any, or else its first input.
  Matrix Scores(int loss) const;
  const Matrix& step() const { return step_.matrix; }

 private:
  // A layer that reads some rows of an embedding table.
  struct TableReader {
    int ids_node;
    const TableUse* use;
  };

  struct OwnedGradient {
    GradientSlot slot;
    OwnedMatrix dense;
    OwnedMatrix count;
    OwnedMatrix rows;
    OwnedMatrix values;
    std::vector<TableReader> table_readers;
  };

  void BindOnce();
  void BindToBatch();
  void ReserveTableGradient(int parameter);
  void RunForward(const std::vector<int>& order, const Observer& observer);
  template <typename Body>
  void RunNodes(const std::vector<int>& order, const Observer& observer, const Body& body);

  Network network_;
  Goal goal_;
  Plan plan_;
  Workspace workspace_;
  OwnedMatrix step_;
  OwnedMatrix loss_totals_;
  std::vector<LayerBindings> bindings_;
  std::vector<Reorderer> reorderers_;
  std::vector<ForwardOverride> forward_overrides_;
  std::vector<GradientSlot> node_gradients_;
  std::vector<OwnedGradient> parameter_gradients_;
  bool has_parameters_ = false;
  int batches_added_ = 1;
  Peers* peers_ = nullptr;
};

}  // namespace paddle_lite
