#pragma once

#include <functional>
#include <vector>

#include "paddle_lite/network/memory_format.h"
#include "paddle_lite/network/weights.h"
#include "paddle_lite/network/workspace.h"

namespace paddle_lite {

// A graph with its weights, and the back end that they are on.
struct Network {
  const Graph& graph;
  const Weights& weights;
  Backend& backend;
  uint64_t seed;
};

// Runs one task on batch after batch. It owns all that changes as it does, so several executors
// can share one graph and one set of weights.
class Executor {
 public:
  // Called after each node, for timing it or looking at its output.
  using Observer = std::function<void(int node)>;

  Executor(const Network& network, Task task);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  const Plan& plan() const { return plan_; }

  // Random numbers follow from `step`. Returns whether any matrix has moved or changed its size.
  bool Feed(const Batch& batch, int64_t step);

  // For generation to fill in.
  GenerationState& ContinuationOf(int node) { return bindings_[node].continuation; }

  void Forward(const Observer& observer = {});
  // Layers may use up the targets' gradients, so supply those anew each time.
  // With kAdd, the parameters' gradients are added to those of the last call.
  void Backward(const Observer& observer = {}, WriteMode mode = WriteMode::kOverwrite);

  // For adding up the gradients of several batches. Before the first Feed: how many at most. Feed
  // them all before the first Backward too, since a table's gradient is lost when it has to grow.
  void set_batches_added(int count) { batches_added_ = count; }
  // The part of a loss's mean that the batch at hand makes up.
  void SetLossShare(int loss, double share) {
    bindings_[loss].loss_weight =
        static_cast<float>(network_.graph.node(loss).config->loss_weight() * share);
  }

  // For batches that are a rank's share. Both come before the first Feed. With peers, a loss's
  // totals are those of the whole batch, so the ranks' gradients add up to that of its mean.
  void SetPeers(Peers& peers);
  // Has a dense gradient written to the caller's memory.
  void MoveGradient(int parameter, const Matrix& to);

  // Of a target or a data layer; or, in an observer of Forward, of the node that just ran,
  // whose values may then have their channels last.
  Argument Value(int node) const { return workspace_.ArgumentOf(node); }
  void Fetch(int node, Column& to) const;

  // Of a target, for the caller to fill; or of a data layer, for it to read. Absent if none is
  // planned.
  Matrix Gradient(int node) const { return node_gradients_[plan_.nodes[node].storage].dense; }
  // Dense if the plan says so, and otherwise sparse.
  const GradientSlot& ParameterGradient(int parameter) const {
    return parameter_gradients_[parameter].slot;
  }

  const RowPlace& PlaceOf(int node) const { return workspace_.PlaceOf(node); }
  const Matrix& LossTotals(int node) const { return bindings_[node].loss_totals; }
  // What metrics judge: the loss's own logits if it makes any, or else its first input.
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
  template <typename Body>
  void RunNodes(const std::vector<int>& order, const Observer& observer, const Body& body);

  Network network_;
  Task task_;
  Plan plan_;
  Workspace workspace_;
  OwnedMatrix step_;
  OwnedMatrix loss_totals_;
  std::vector<LayerBindings> bindings_;
  std::vector<Reorderer> reorderers_;
  std::vector<GradientSlot> node_gradients_;
  std::vector<OwnedGradient> parameter_gradients_;
  int batches_added_ = 1;
  Peers* peers_ = nullptr;
};

}  // namespace paddle_lite
